"""The HTTP side of the server."""

import asyncio

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy.exc import SQLAlchemyError

from bot.github.client import GitHub
from bot.intake.server.group_commit import Intake
from bot.intake.server.metrics import Metrics
from bot.intake.server.queue_status import queue_status
from bot.intake.server.webhook import MAX_BODY, Webhook
from bot.store.asynchronous import AsyncDatabase
from bot.store.inbox import received
from bot.triage.workspace import Workspace
from bot.web.hosting import mount_dashboard

PROBE_PATIENCE = 3  # seconds; App Engine's checks wait 4


def build_application(
    workspace: Workspace, github: GitHub, store: AsyncDatabase, intake: Intake, metrics: Metrics
) -> web.Application:
    async def alive(_request: web.Request) -> web.Response:
        """Says nothing of the database: restarting this process would not mend it."""
        return web.Response(text="ok")

    async def ready(_request: web.Request) -> web.Response:
        try:
            await asyncio.wait_for(store.read(received, []), PROBE_PATIENCE)
        except (SQLAlchemyError, TimeoutError):
            raise web.HTTPServiceUnavailable(text="The database is unavailable.") from None
        if intake.failed_lately:
            raise web.HTTPServiceUnavailable(text="The last delivery could not be stored.")
        return web.Response(text="ready")

    async def measurements(_request: web.Request) -> web.Response:
        try:
            now = await asyncio.wait_for(store.read(queue_status), PROBE_PATIENCE)
        except (SQLAlchemyError, TimeoutError):
            now = None
        body = metrics.render(now, github.rate_limit_left())
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    application = web.Application(client_max_size=MAX_BODY)
    application.router.add_post("/webhook", Webhook(workspace, intake, metrics).receive)
    application.router.add_get("/healthz", alive)
    application.router.add_get("/readyz", ready)
    application.router.add_get("/metrics", measurements)
    mount_dashboard(application, workspace, github)
    return application
