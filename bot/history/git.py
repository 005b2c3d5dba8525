"""Running the git program against a clone that is only read."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from rules.history import HistoryError

TIME_LIMIT = 120  # seconds; indexing azurerm's whole history takes about three
FETCHED, SUSPECT = "tftriage-fetched", "tftriage-suspect"  # files in the clones that we make
DAMAGE = re.compile(
    "lacks|corrupt|bad (?:object|tree|revision)|missing|unable to (?:read|unpack)|could not read [0-9a-f]{7}"
    "|not a (?:git repository|tree)|packfile|packed-refs|did not send all|unresolved delta|unknown revision|bad config",
    re.IGNORECASE,
)

_READ_ONLY = (
    *("-c", "protocol.allow=never"),  # a partial clone would otherwise fetch what it lacks
    *("-c", "core.quotePath=false"),
    *("-c", "core.deltaBaseCacheLimit=16m"),  # the default 96 MB, in each worker, would be most of our memory
    *("-c", "core.packedGitWindowSize=256k", "-c", "core.packedGitLimit=4m"),  # mapped packs count as resident memory
)


def git_environment() -> dict[str, str]:
    """Without the user's git settings, which change git's output, and without our secrets."""
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }


class Git:
    def __init__(self, clone: Path) -> None:
        self.directory = clone / ".git" if (clone / ".git").exists() else clone
        self._command = ("git", f"--git-dir={self.directory}", *_READ_ONLY)

    def run(self, *arguments: str, given: str = "", may_find_nothing: bool = False) -> str:
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                input=given.encode(),
                capture_output=True,
                timeout=TIME_LIMIT,
                env=git_environment(),
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise HistoryError(f"git {arguments[0]}: {error}") from error
        found_nothing = may_find_nothing and done.returncode == 1 and not done.stderr
        if done.returncode and not found_nothing:
            raise self.error(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout.decode(errors="replace")

    def object_directory(self) -> str:
        """A linked worktree has none of its own."""
        own = self.directory / "objects"
        return str(own) if own.is_dir() else self.run("rev-parse", "--git-path", "objects").removesuffix("\n")

    def error(self, reason: str) -> HistoryError:
        """A clone of our own that may be damaged is marked, so that its next update checks it."""
        if DAMAGE.search(reason) and (self.directory / FETCHED).exists():
            with suppress(OSError):
                (self.directory / SUSPECT).touch()
        return HistoryError(reason)
