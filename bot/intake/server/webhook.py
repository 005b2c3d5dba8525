"""`POST /webhook`: verify, store, and only then acknowledge."""

import asyncio
import hmac
import re
import time
from urllib.parse import parse_qs

import msgspec
from aiohttp import web
from cachetools import TTLCache
from sqlalchemy.exc import SQLAlchemyError

from bot.intake.events import EVENTS, concerns_us
from bot.intake.payloads import EventRepository, Payload
from bot.intake.server.group_commit import Intake
from bot.intake.server.metrics import Metrics
from bot.store.inbox import Delivery
from bot.store.repositories import served_repositories
from bot.triage.workspace import Workspace

MAX_BODY = 26 << 20  # GitHub sends nothing over 25 MB

_DELIVERY_ID = re.compile(r"[ -~]{1,200}")
_NOT_STORED = "The database is unavailable, so the delivery was not stored."
_decode = msgspec.json.Decoder(Payload).decode


class Webhook:
    def __init__(self, workspace: Workspace, intake: Intake, metrics: Metrics) -> None:
        assert workspace.environment.webhook_secret
        self._secret = workspace.environment.webhook_secret.encode()
        self._workspace = workspace
        self._intake = intake
        self._metrics = metrics
        self._renamed: TTLCache[int, bool] = TTLCache(1000, ttl=10)

    async def receive(self, request: web.Request) -> web.Response:
        try:
            outcome = await self._accept(request)
        except web.HTTPError as error:
            self._metrics.count_delivery("unavailable" if error.status >= 500 else "refused")
            raise
        self._metrics.count_delivery(outcome)
        return web.Response(status=202, text=outcome)

    async def _accept(self, request: web.Request) -> str:
        body = await self._verified_body(request)
        event, guid = request.headers.get("X-GitHub-Event"), request.headers.get("X-GitHub-Delivery", "")
        if not event:
            raise web.HTTPBadRequest(text="The X-GitHub-Event header is missing.")
        if not _DELIVERY_ID.fullmatch(guid):
            raise web.HTTPBadRequest(text="The X-GitHub-Delivery header is missing or is not an id.")
        payload = _read_payload(event, _json_of(request, body))
        if not payload or not concerns_us(event, payload):
            return "ignored"
        if payload.repository and not await self._serves(payload.repository):
            return "ignored"
        if not await self._intake.store(Delivery(guid, event, msgspec.json.encode(payload), time.time())):
            raise web.HTTPServiceUnavailable(text=_NOT_STORED)
        return "stored"

    async def _verified_body(self, request: web.Request) -> bytes:
        # Not gidgethub's check, which takes SHA-1 too and parses the whole payload.
        if signature := request.headers.get("X-Hub-Signature-256"):
            body = await request.read()
            expected = f"sha256={hmac.digest(self._secret, body, 'sha256').hex()}"
            if signature.isascii() and hmac.compare_digest(signature, expected):
                return body
        raise web.HTTPUnauthorized(text="X-Hub-Signature-256 is missing or does not match the webhook secret.")

    async def _serves(self, repository: EventRepository) -> bool:
        if self._workspace.environment.serves(repository.full_name):
            return True
        if not repository.id:
            return False
        if (served := self._renamed.get(repository.id)) is None:
            try:
                served = self._renamed[repository.id] = repository.id in await asyncio.to_thread(self._served_ids)
            except SQLAlchemyError:
                raise web.HTTPServiceUnavailable(text=_NOT_STORED) from None
        return served

    def _served_ids(self) -> set[int | None]:
        with self._workspace.database.reading() as connection:
            return {each.github_id for each in served_repositories(connection, self._workspace.environment)}


def _json_of(request: web.Request, body: bytes) -> bytes | str:
    media_type = request.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if media_type == "application/json":
        return body
    if media_type != "application/x-www-form-urlencoded":
        raise web.HTTPUnsupportedMediaType(text="Send application/json or application/x-www-form-urlencoded.")
    if not (fields := parse_qs(body.decode(errors="replace")).get("payload")):
        raise web.HTTPBadRequest(text="The form has no `payload` field.")
    return fields[0]


def _read_payload(event: str, text: bytes | str) -> Payload | None:
    """None for an event that the bot has no use for, whose fields can have other shapes."""
    try:
        if event not in EVENTS:
            msgspec.json.decode(text, type=dict[str, msgspec.Raw])
            return None
        payload = _decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise web.HTTPBadRequest(text=f"The payload cannot be read: {error}") from None
    if missing := [name for name in EVENTS[event].needs if getattr(payload, name) is None]:
        raise web.HTTPBadRequest(text=f"The {event} payload has no `{missing[0]}`.")
    return payload
