"""`tftriage serve`."""

import asyncio
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

import click
import structlog

from bot.common.environment import Environment, read_environment
from bot.common.logs import configure_logs
from bot.intake.server.server import DEFAULT_TIMINGS, running_server
from bot.intake.server.validate_config import settings_problems
from bot.intake.server.workers import Timings

STOP_WITHIN = 19  # seconds after SIGTERM
THREADS = 48  # they mostly wait, on git or an analysis process; more than every lane's workers together

log = structlog.get_logger()


@click.command()
@click.option("--host", metavar="ADDRESS", help="Listen on this address only, not on every interface.")
def command(host: str | None) -> None:
    """Run the webhook server and its workers, on PORT. `tftriage setup` writes the settings that it needs."""
    environment = read_environment()
    if problems := settings_problems(environment):
        raise click.ClickException("\n".join([*problems, "`tftriage setup` registers an App and writes its settings."]))
    asyncio.run(serve(environment, host))


async def serve(environment: Environment, host: str | None, timings: Timings = DEFAULT_TIMINGS) -> None:
    """Until SIGTERM or Ctrl-C, and then ends the process."""
    configure_logs()
    sys.setswitchinterval(0.0005)  # at the default, each socket call can wait 5 ms for a busy thread to yield
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(THREADS))
    for each in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(each, stop.set)
    async with AsyncExitStack() as stack:
        try:
            server = await stack.enter_async_context(running_server(environment, host=host, timings=timings))
        except OSError as error:
            raise click.ClickException(f"Cannot listen on port {environment.port}: {error.strerror}") from None
        log.info("listening", url=server.url, dry_run=environment.dry_run)
        await stop.wait()
        log.info("stopping")
        threading.Timer(STOP_WITHIN, os._exit, [1]).start()
    log.info("stopped")
    os._exit(0)  # a normal exit would wait for threads that are blocked on a clone; all that matters is committed
