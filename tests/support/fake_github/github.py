"""The fake as a whole: its accounts, clock and repositories."""

import itertools
import os
import threading
import time
from functools import cache
from unittest import mock

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from msgspec.structs import replace

from bot.common.environment import read_environment
from tests.support.fake_github.faults import Faults
from tests.support.fake_github.hooks import Hooks
from tests.support.fake_github.limits import Limits
from tests.support.fake_github.repository import Repository
from tests.support.fake_github.routing import Caller
from tests.support.fake_github.server import Server


@cache
def app_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class FakeGitHub:
    app_id = "4242"
    app_slug = "tftriage"
    bot_login = "tftriage[bot]"
    token = "ghp_plain0token0of0a0machine0user0000000"
    token_login = "triage-machine"
    workflow_token = "ghs_15368_eyJhbGciOi.workflow.c2ln"
    workflow_login = "github-actions[bot]"

    def __init__(self, enterprise=False, seed=0):
        self.lock = threading.RLock()
        self.ids = itertools.count(3_000_000_000)  # past 32 bits, as GitHub's are
        self.repositories = []
        self.installations = {}  # owner, to installation id
        self.missing_fields = set()  # of GraphQL, as on an old Enterprise Server
        self.suspended = set()  # installation ids
        self.permissions = {"issues": "write", "contents": "read", "metadata": "read"}
        self.events = ["issues", "issue_comment", "label", "push", "release", "repository"]
        self.tokens = {self.token: Caller("user", self.token_login)}
        self.tokens[self.workflow_token] = Caller("workflow", self.workflow_login)
        self.requests = []
        self.hooks = Hooks(self)
        self.faults = Faults(seed)
        self.limits = Limits(self)
        self._ahead = 0
        self.server = Server(self, enterprise)

    def __enter__(self):
        self.web_url = self.server.start()
        self.api_url = self.web_url + self.server.prefix
        return self

    def __exit__(self, *_):
        self.server.stop()

    def now(self):
        return time.time() + self._ahead

    def advance(self, seconds):
        self._ahead += seconds

    @property
    def private_key(self):
        encoding, layout = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
        return app_key().private_bytes(encoding, layout, serialization.NoEncryption()).decode()

    @property
    def public_key(self):
        return app_key().public_key()

    @property
    def writes(self):
        return [request for request in self.requests if request.is_write]

    def add_repository(self, name, labels=(), roles=None, private=False, installed=True):
        with self.lock:
            self.installations.setdefault(name.partition("/")[0], 100 + len(self.installations))
            self.repositories.append(Repository(self, name, labels, roles or {}, private, installed))
            return self.repositories[-1]

    def rename_owner(self, old, new, redirects):
        """GitHub's documentation says that the old name answers 404. Whether every endpoint does is not known."""
        with self.lock:
            self.installations[new] = self.installations.pop(old)
            for each in (each for each in self.repositories if each.owner == old):
                each.former_names = each.former_names | {each.name.lower()} if redirects else set()
                each.name = f"{new}/{each.name.partition('/')[2]}"
            changes, installation = {"login": {"from": old}}, {"id": self.installations[new]}
            self.hooks.emit("installation_target", "renamed", changes=changes, installation=installation)

    def repository(self, name):
        """By its name, or by a former one that no other has taken."""
        current = (each for each in self.repositories if each.name.lower() == name.lower())
        former = (each for each in self.repositories if name.lower() in each.former_names)
        return next(itertools.chain(current, former), None)

    def variables(self, app=True):
        credentials = {"TFTRIAGE_APP_ID": self.app_id, "TFTRIAGE_PRIVATE_KEY": self.private_key}
        return {
            "TFTRIAGE_GITHUB_API_URL": self.api_url,
            "TFTRIAGE_WEBHOOK_SECRET": self.hooks.secret,
            "TFTRIAGE_REPOS": ",".join(self.installations),
            "TFTRIAGE_PACE_WRITES": "0",
            **(credentials if app else {"TFTRIAGE_GITHUB_TOKEN": self.token}),
        }

    def environment(self, app=True, **changes):
        with mock.patch.dict(os.environ, self.variables(app)):
            return replace(read_environment(), **changes)
