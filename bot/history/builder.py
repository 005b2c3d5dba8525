"""Writing a small provider history as a real git repository, for the demo and the tests."""

import subprocess
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot.history.git import git_environment


class HistoryBuilder:
    """Each commit is a day after the one before, so the same steps give the same ids."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.now = datetime(2024, 1, 1, tzinfo=UTC)
        directory.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def commit(self, message: str, files: Mapping[str, str | None], tag: str | None = None) -> str:
        """Writes the files, deleting those given as None, and returns the commit's id."""
        for name, content in files.items():
            path = self.directory / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content, encoding="utf-8")
        self.now += timedelta(days=1)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        if tag:
            self.git("tag", tag)
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments: str) -> str:
        identity = {"NAME": "tftriage", "EMAIL": "tftriage@example.invalid", "DATE": self.now.isoformat()}
        signed = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
        environment = git_environment() | signed
        return subprocess.check_output(["git", *arguments], cwd=self.directory, env=environment, text=True).strip()
