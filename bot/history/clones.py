"""Keeping a bare clone of a provider in the cache."""

import base64
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path

from rules.history import HistoryError

TIME_LIMIT = 1800  # seconds; azurerm packs to about 500 MB
MAX_AGE = 3600  # seconds before a clone is fetched again; bounds the harm of a push event that never came

_PROGRESS = re.compile(r"(?:remote: )?([A-Z][a-z ]+): +(\d+)%")
_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/@\s]+@")
_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")

OnProgress = Callable[[str, int], None]  # git's stage, and its percentage


class Clone:
    def __init__(self, url: str, home: Path) -> None:
        self._url = url
        name = re.sub(r"[^\w-]+", "-", url.rstrip("/").rpartition("/")[2])
        self.path = home / "clones" / f"{name}-{hashlib.sha256(url.lower().encode()).hexdigest()[:12]}"
        self._stamp = self.path / "tftriage-fetched"

    @property
    def fetched_at(self) -> float:
        """When the last fetch began; 0 when there is no clone."""
        return self._stamp.stat().st_mtime if self._stamp.exists() else 0

    def update(self, token: str | None = None, on_progress: OnProgress | None = None) -> None:
        """Clones or fetches. Raises HistoryError with git's own reason."""
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with self.path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            started = time.time()
            if self._stamp.exists():
                self._fetch(token, on_progress)
            else:
                self._clone(token, on_progress)
            self._stamp.touch()
            os.utime(self._stamp, (started, started))

    def delete(self) -> None:
        self._stamp.unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)

    def _clone(self, token: str | None, on_progress: OnProgress | None) -> None:
        self.delete()  # what an interrupted clone left
        _git(["clone", "--bare", "--progress", "--", self._url, str(self.path)], token, on_progress)
        _git([f"--git-dir={self.path}", "config", "--remove-section", "remote.origin"])  # a URL can hold a password

    def _fetch(self, token: str | None, on_progress: OnProgress | None) -> None:
        here = f"--git-dir={self.path}"
        _git([here, "fetch", "--prune", "--progress", "--", self._url, *_REFS], token, on_progress)
        remote_head = _git(["ls-remote", "--symref", "--", self._url, "HEAD"], token)
        if default_branch := re.search(r"^ref: (refs/heads/\S+)\tHEAD", remote_head, re.MULTILINE):
            _git([here, "symbolic-ref", "HEAD", default_branch[1]])


def _git(arguments: list[str], token: str | None = None, on_progress: OnProgress | None = None) -> str:
    environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    if token:  # through the environment, so that it reaches neither the process list nor the clone's config
        slot = int(environment.get("GIT_CONFIG_COUNT", 0))
        credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        environment["GIT_CONFIG_COUNT"] = str(slot + 1)
        environment[f"GIT_CONFIG_KEY_{slot}"] = "http.extraHeader"
        environment[f"GIT_CONFIG_VALUE_{slot}"] = f"Authorization: Basic {credentials}"
    lines = []
    with subprocess.Popen(
        ["git", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        errors="replace",
    ) as process:
        watchdog = threading.Timer(TIME_LIMIT, process.terminate)
        watchdog.daemon = True
        watchdog.start()
        for line in process.stdout or ():
            if not (progress := _PROGRESS.match(line)):
                lines.append(line.strip())
            elif on_progress:
                on_progress(progress[1], int(progress[2]))
        watchdog.cancel()
    if process.returncode:
        reason = next((line for line in lines if line.startswith("fatal: ")), f"git exited with {process.returncode}")
        raise HistoryError(_CREDENTIALS_IN_URL.sub("", reason.removeprefix("fatal: ")))
    return "\n".join(lines)
