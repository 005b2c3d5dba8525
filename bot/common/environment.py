"""The settings that come from environment variables."""

import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from click import ClickException
from msgspec import Struct

GITHUB_API_URL = "https://api.github.com"
SETTINGS_FILE = "tftriage.env"
DATABASE_FILE = "tftriage.sqlite"


class Environment(Struct, frozen=True, kw_only=True):
    home: Path
    database_url: str
    api_url: str = GITHUB_API_URL
    git_url: str = "https://github.com"
    repos: tuple[str, ...] = ()  # OWNER/NAME or OWNER, in lower case
    webhook_secret: str | None = None
    app_id: str | None = None
    private_key: str | None = None
    github_token: str | None = None
    client_id: str | None = None
    client_secret: str | None = None
    dry_run: bool = False
    pace_writes: bool = True  # off only where the server has no limits on writes
    port: int = 8080

    def __repr__(self) -> str:
        return f"Environment(home={self.home})"  # the rest holds secrets

    @property
    def web_url(self) -> str:
        return _web_url(self.api_url)

    def cache_of(self, repository: str) -> Path:
        return self.home / "cache" / repository.lower().replace("/", "+")

    def serves(self, repository: str) -> bool:
        return repository.lower() in self.repos or repository.lower().partition("/")[0] in self.repos


def read_environment(defaults: Mapping[str, str | None] | None = None) -> Environment:
    """The variables, laid over the settings file in TFTRIAGE_HOME. Every command starts here, so it makes the home."""
    saved: dict[str, str | None] = {}

    def text(name: str) -> str | None:
        values = ((place.get(name) or "").strip() for place in (os.environ, saved, defaults or {}))
        return next(filter(None, values), None)

    data_home = Path(text("XDG_DATA_HOME") or "~/.local/share")
    home = Path(text("TFTRIAGE_HOME") or data_home / "tftriage").expanduser().absolute()
    _make_private(home)
    if (home / SETTINGS_FILE).exists():
        from dotenv import dotenv_values  # `check` should not pay for importing it

        saved = dotenv_values(home / SETTINGS_FILE, interpolate=False)
    port = text("PORT") or "8080"
    if not (port.isdecimal() and int(port) < 65536):
        raise ClickException(f"PORT must be a number up to 65535, not {port!r}.")
    private_key = text("TFTRIAGE_PRIVATE_KEY")
    api_url = (text("TFTRIAGE_GITHUB_API_URL") or GITHUB_API_URL).rstrip("/")
    if not api_url.startswith(("https://", "http://")):
        raise ClickException(f"TFTRIAGE_GITHUB_API_URL must be a URL such as {GITHUB_API_URL}, not {api_url!r}.")
    return Environment(
        home=home,
        database_url=text("DATABASE_URL") or f"sqlite:///{home / DATABASE_FILE}",
        api_url=api_url,
        git_url=(text("TFTRIAGE_GIT_URL") or _web_url(api_url)).rstrip("/"),
        repos=repos_of(text("TFTRIAGE_REPOS") or ""),
        webhook_secret=text("TFTRIAGE_WEBHOOK_SECRET"),
        app_id=text("TFTRIAGE_APP_ID"),
        private_key=private_key and private_key.replace("\\n", "\n"),  # an env file holds one line a value
        github_token=text("TFTRIAGE_GITHUB_TOKEN"),
        client_id=text("TFTRIAGE_CLIENT_ID"),
        client_secret=text("TFTRIAGE_CLIENT_SECRET"),
        # Anything but a clear "no" is a dry run: a misspelt "yes" must not write to GitHub.
        dry_run=(text("TFTRIAGE_DRY_RUN") or "0").lower() not in {"0", "false", "no", "off"},
        pace_writes=text("TFTRIAGE_PACE_WRITES") != "0",
        port=int(port),
    )


def repos_of(text: str) -> tuple[str, ...]:
    return tuple(text.lower().replace(",", " ").split())


def _make_private(home: Path) -> None:
    """It holds private repositories' issues and source. The folders inside protect a home that has to stay shared."""
    for folder in (home, home / "cache", home / "clones"):
        with suppress(OSError):  # someone else's, such as a mounted volume; whatever needs to write there will say so
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not folder.stat().st_mode & stat.S_ISVTX:  # /tmp must stay open to all
                folder.chmod(0o700)


def _web_url(api_url: str) -> str:
    """api.github.com and api.NAME.ghe.com drop the `api.`; Enterprise Server drops `/api/v3`."""
    parts = urlsplit(api_url)
    return f"{parts.scheme}://{parts.netloc if parts.path else parts.netloc.removeprefix('api.')}"
