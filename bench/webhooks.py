"""A webhook load, and the no-op server to compare with. Run as a module, this is that server."""

import asyncio
import itertools
import json
import multiprocessing
import os
import re
import sys
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from aiohttp import web
from gidgethub import routing, sansio
from msgspec import Struct
from yarl import URL

CONNECTIONS = 32
BODY_SIZE = 12_288  # bytes, which is what an `issues.opened` of GitHub's examples comes to


class Request(NamedTuple):
    headers: dict[str, str]
    body: bytes


class Result(Struct):
    count: int
    per_second: float
    p99_ms: float


async def flood(url: str, requests: list[Request], seconds: float = float("inf"), count: int | None = None) -> Result:
    """Sends them round and round, each time under a new id, from a process that does nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return await asyncio.wrap_future(process.submit(_run, url, requests, seconds, count))


def _run(url: str, requests: list[Request], seconds: float, count: int | None) -> Result:
    return asyncio.run(_flood(url, requests, seconds, count))


async def _flood(url: str, requests: list[Request], seconds: float, count: int | None) -> Result:
    prepared = []
    for headers, body in requests:
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if name != "X-GitHub-Delivery")
        head = f"POST /webhook HTTP/1.1\r\nHost: bench\r\nContent-Length: {len(body)}\r\n{lines}X-GitHub-Delivery: "
        prepared.append((head.encode(), b"\r\n\r\n" + body))
    waiting, latencies, started = itertools.islice(itertools.cycle(prepared), count), [], time.perf_counter()

    async def connection() -> None:
        # Raw, because aiohttp's client costs more than the servers that it would measure.
        reader, writer = await asyncio.open_connection(URL(url).host, URL(url).port)
        for head, rest in waiting:
            if (sent := time.perf_counter()) > started + seconds:
                break
            writer.write(head + str(uuid.uuid4()).encode() + rest)
            answer = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.findall(rb"Content-Length: (\d+)", answer)[0]))
            assert body in {b"stored", b"dropped"}, answer + body
            latencies.append(time.perf_counter() - sent)
        writer.close()

    await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))
    done = len(latencies)
    return Result(done, done / (time.perf_counter() - started), sorted(latencies)[done * 99 // 100] * 1e3)


async def _serve_nothing() -> None:
    secret, router = os.environ["TFTRIAGE_WEBHOOK_SECRET"], routing.Router()

    async def receive(request: web.Request) -> web.Response:
        await router.dispatch(sansio.Event.from_http(request.headers, await request.read(), secret=secret))
        return web.Response(status=202, text="dropped")

    application = web.Application()
    application.router.add_post("/webhook", receive)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(json.dumps({"event": "listening", "url": f"http://127.0.0.1:{runner.addresses[0][1]}"}), file=sys.stderr)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve_nothing())
