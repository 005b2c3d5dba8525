"""A real PostgreSQL server of the tests' own, in a temporary directory and reached through its socket."""

import itertools
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg


def find_programs():
    on_path = shutil.which("pg_ctl")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    if not found:
        raise RuntimeError("The tests need PostgreSQL's server: apt-get install postgresql, or brew install postgresql")
    return found[-1].parent


class Postgres:
    def __init__(self):
        self._programs = find_programs()
        # Not under pytest's directory, which another user cannot enter and which is too long for a socket's path.
        self._root = Path(tempfile.mkdtemp(prefix="tftriage-pg-", dir="/tmp"))
        self._sockets = self._root / "project:region:instance"  # named as Cloud SQL names it
        self._sockets.mkdir()
        self._names = itertools.count()
        self._as_user = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for directory in (self._root, self._sockets):
                os.chown(directory, nobody.pw_uid, nobody.pw_gid)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=tftriage", "--encoding=UTF8", "--no-locale")
        self.start()

    def start(self):
        # A killed server loses nothing without fsync; only a power cut would.
        options = f"-c listen_addresses= -c unix_socket_directories={self._sockets} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self._root / "log", "-o", options)

    def stop(self):
        """As a crash does: the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self):
        name = f"test{next(self._names)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def close(self):
        self.stop()
        shutil.rmtree(self._root)

    def _url(self, name):
        return f"postgresql://tftriage@/{name}?host={self._sockets}"

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", self._root / "data"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=self._root, **self._as_user)
