"""Real server processes behind a load balancer. Run as a module, this is one of them."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import msgspec
from aiohttp import web

from bot.intake.server.workers import Timings

SERVE = ("-c", "from bot.cli import main; main()", "serve", "--host", "127.0.0.1")

# Minutes become seconds. Attempts are many because each kill uses one up.
TIMINGS = Timings(
    poll=0.3,
    lease=3,
    first_retry=0.3,
    longest_retry=2,
    attempts=30,
    sync_every=10,
    redeliver_every=2,
    housekeeping_every=1,
)


class Replica:
    """`variables` are its environment, and `program` its arguments to Python."""

    def __init__(self, directory, variables, program=("-m", __name__)):
        directory.mkdir(parents=True)
        self.home = directory / "home"
        self.log = directory / "log"
        self._command = [sys.executable, *program]
        self._variables = os.environ | variables | {"TFTRIAGE_HOME": str(self.home), "PORT": "0"}
        self.process = self.url = None

    async def start(self):
        with self.log.open("ab") as log:
            offset = log.tell()
            self.process = subprocess.Popen(  # noqa: ASYNC220
                self._command, env=self._variables, stderr=log, cwd=Path(__file__).parents[2], start_new_session=True
            )
        while not (lines := [line for line in self.log.read_bytes()[offset:].split(b"\n") if b'"listening"' in line]):
            if self.process.poll() is not None:  # as a supervisor does, when the database was down at that moment
                assert b"database" in (said := self.log.read_bytes()[offset:]).lower(), said.decode()
                await self.start()
                return
            await asyncio.sleep(0.05)
        self.url = msgspec.json.decode(lines[0])["url"]

    def signal(self, number):
        """To the server, its analysis processes and their git."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self, wipe_disk=False):
        self.url = None
        if self.process:
            self.signal(signal.SIGKILL)
            self.process.wait()
            self.process = None
        if wipe_disk:
            shutil.rmtree(self.home, ignore_errors=True)


@asynccontextmanager
async def load_balancer(replicas, random):
    """Yields the webhook's URL. It has no health checks, so some deliveries meet a replica that is down."""

    async def forward(request):
        body, url = await request.read(), random.choice(replicas).url
        headers = {name: value for name, value in request.headers.items() if name.startswith(("X-", "Content-Type"))}
        with suppress(aiohttp.ClientError, TimeoutError):
            if url:
                async with session.post(f"{url}/webhook", data=body, headers=headers) as answer:
                    return web.Response(status=answer.status)
        return web.Response(status=502)

    application = web.Application()
    application.router.add_post("/webhook", forward)
    runner = web.AppRunner(application, shutdown_timeout=0.1)
    await runner.setup()
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(2)) as session:
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}/webhook"
        finally:
            await runner.cleanup()


if __name__ == "__main__":
    from bot.cli.serve import serve
    from bot.common.environment import read_environment

    asyncio.run(serve(read_environment(), "127.0.0.1", TIMINGS))
