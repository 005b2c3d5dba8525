"""Signed webhooks. They wait in an outbox, so that a test decides when, how often and in what order they arrive."""

import hmac
import json
import uuid
from dataclasses import dataclass

import aiohttp

ANSWER_WITHIN = 10  # seconds


@dataclass
class Delivery:
    guid: str
    event: str
    payload: dict
    body: bytes
    headers: dict


@dataclass
class Attempt:
    id: int
    delivery: Delivery
    at: float
    status_code: int  # 0 when nothing answered
    redelivery: bool


class Hooks:
    secret = "a webhook secret"

    def __init__(self, github):
        self._github = github
        self.url = None  # the last one that was delivered to; redeliveries go there
        self.outbox = []
        self.attempts = []

    def emit(self, event, action, **payload):
        self.outbox.append(self.sign(event, {"action": action, **payload} if action else payload))

    def sign(self, event, payload):
        guid, body = str(uuid.uuid4()), json.dumps(payload).encode()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/fake",
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": guid,
            "X-Hub-Signature-256": "sha256=" + hmac.new(self.secret.encode(), body, "sha256").hexdigest(),
        }
        return Delivery(guid, event, payload, body, headers)

    def take(self):
        """Empties the outbox."""
        with self._github.lock:
            taken, self.outbox = self.outbox, []
        return taken

    async def deliver(self, url=None, deliveries=None, redelivery=False):
        """Sends the outbox, or the deliveries given, in order. Returns each one's status."""
        self.url = url = str(url or self.url)
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(ANSWER_WITHIN)) as session:
            waiting = self.take() if deliveries is None else deliveries
            return [await self._send(session, url, delivery, redelivery) for delivery in waiting]

    def record(self, delivery, status_code, redelivery=False):
        """Notes an attempt, as `deliver` does. With a failing status it stands for one made during downtime."""
        self.attempts.append(Attempt(next(self._github.ids), delivery, self._github.now(), status_code, redelivery))

    async def _send(self, session, url, delivery, redelivery):
        try:
            async with session.post(url, data=delivery.body, headers=delivery.headers) as response:
                status = response.status
        except (aiohttp.ClientError, TimeoutError):
            status = 0
        self.record(delivery, status, redelivery)
        return status
