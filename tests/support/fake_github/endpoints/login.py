"""Signing in through the App, and what a person's own token can read.

A browser is signed in to GitHub as whoever its cookie `user_session` names, and is refused without one.
"""

import base64
import hashlib
import secrets

from yarl import URL

from tests.support.fake_github import shapes
from tests.support.fake_github.routing import Answer, Caller, refusal, route

LIFETIME = 8 * 3600


class Person(Caller):
    def can_see(self, repository):
        return not repository.private or self.login in repository.roles


class Login:
    """`Login(github)` switches it on."""

    client_id = "Iv23liExampleClient"
    client_secret = "a-client-secret-for-tests"

    def __init__(self, github):
        self.github = github
        self.callback_url = None
        self.codes = {}  # to the login and the PKCE challenge
        github.login = self

    @property
    def settings(self):
        return {"client_id": self.client_id, "client_secret": self.client_secret}

    def token_of(self, login):
        token = f"ghu_{secrets.token_hex(18)}"
        self.github.tokens[token] = Person("user", login, None, self.github.now() + LIFETIME)
        return token


@route("GET", "/login/oauth/authorize", web=True)
def authorize(call):
    app, query = call.github.login, call.url.query
    if query.get("client_id") != app.client_id:
        return refusal(404, "Not Found")
    cookies = dict(each.strip().partition("=")[::2] for each in call.headers.get("cookie", "").split(";"))
    outcome = {"error": "access_denied"}
    if person := cookies.get("user_session"):
        outcome = {"code": secrets.token_hex(10)}
        app.codes[outcome["code"]] = person, query.get("code_challenge")
    return Answer(302, None, {"location": str(URL(app.callback_url).with_query(**outcome, state=query["state"]))})


@route("POST", "/login/oauth/access_token", web=True)
def exchange_code(call):
    app, sent = call.github.login, call.json
    if (sent["client_id"], sent["client_secret"]) != (app.client_id, app.client_secret):
        return {"error": "incorrect_client_credentials"}
    person, challenge = app.codes.pop(sent["code"], (None, None))
    proof = base64.urlsafe_b64encode(hashlib.sha256(sent.get("code_verifier", "").encode()).digest())
    if not person or challenge not in (None, proof.decode().rstrip("=")):
        return {"error": "bad_verification_code"}
    return {"access_token": app.token_of(person), "expires_in": LIFETIME, "token_type": "bearer", "scope": ""}


@route("DELETE", "/applications/{client_id}/token", web=True)
def revoke_token(call):
    app = call.github.login
    basic = base64.b64encode(f"{app.client_id}:{app.client_secret}".encode()).decode()
    if call.headers.get("authorization") != f"Basic {basic}":
        return refusal(404, "Not Found")
    call.github.tokens.pop(call.json["access_token"], None)
    return Answer(204)


@route("GET", "/user", ("user",))
def get_user(call):
    return shapes.user(call.github, call.caller.login)
