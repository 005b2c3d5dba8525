"""Cookies that only we can read or make. Every replica derives the same key, so no session is stored."""

import base64
import hmac
from typing import Generic, TypeVar

import msgspec
from aiohttp import web
from cryptography.fernet import Fernet, InvalidToken

from bot.web.access.local import is_local

T = TypeVar("T")


class SealedCookie(Generic[T]):
    def __init__(self, name: str, kind: type[T], secret: str, lifetime: int) -> None:
        self._name = name
        self._kind = kind
        self._lifetime = lifetime
        # A key for each name, so that one cookie's value cannot stand in for another's.
        self._seal = Fernet(base64.urlsafe_b64encode(hmac.digest(secret.encode(), name.encode(), "sha256")))

    def read(self, request: web.Request) -> T | None:
        try:
            opened = self._seal.decrypt(request.cookies.get(self._name, ""), self._lifetime)
            return msgspec.json.decode(opened, type=self._kind)
        except (InvalidToken, ValueError):
            return None

    def write(self, request: web.Request, response: web.StreamResponse, value: T) -> None:
        sealed = self._seal.encrypt(msgspec.json.encode(value)).decode()
        # TLS ends at a proxy, so only a trial on this machine is known to be plain HTTP.
        secure = not is_local(request) or request.headers.get("X-Forwarded-Proto") == "https"
        response.set_cookie(self._name, sealed, max_age=self._lifetime, httponly=True, samesite="Lax", secure=secure)

    def clear(self, response: web.StreamResponse) -> None:
        response.del_cookie(self._name)
