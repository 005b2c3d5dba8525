"""Serving an aiohttp application for the length of a `with` block."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web


@asynccontextmanager
async def listening(application: web.Application, port: int = 0, host: str | None = "127.0.0.1") -> AsyncIterator[str]:
    """Yields its URL. Port 0 is any free one, and a `host` of None is every interface."""
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)  # URLs can hold login codes
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield f"http://{host or 'localhost'}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
