"""One run: people use the tracker while everything breaks, and then the bot must have caught up.

The seed fixes what people do and the order of the mishaps. How they interleave is left to the machine.
"""

import asyncio
import os
import re
import signal
import sys
import time
from collections import Counter
from contextlib import closing
from itertools import cycle
from random import Random

from bot.intake.server.queue_status import queue_status
from bot.store.database import Database
from rules.provider.settings import SETTINGS_PATH
from tests.faults.people import RELEASE, People
from tests.faults.replicas import TIMINGS, Replica, load_balancer
from tests.support.fake_github import FakeGitHub
from tests.support.reconciling import FIREWALL, guard_ports
from tests.support.server import World

REPLICAS = 3
WINDOW = 10  # deliveries that are shuffled together
REPEATED = 0.15
PER_SECOND = 8  # slow enough for the workers to be mid-write when a mishap comes
QUIET_FOR = 2 * TIMINGS.redeliver_every + TIMINGS.housekeeping_every
COMMAND = (sys.executable, "-c", "from bot.cli import main; main()")
COMMAND_TRIES = 10
CATCH_UP_WITHIN = 300  # seconds

GITHUB_FAULTS = [
    ("error", {"chance": 0.03}),
    ("error_after", {"method": "POST", "path": "/issues/", "chance": 0.08}),
    ("drop_after", {"method": "POST", "path": "/issues/", "chance": 0.03}),
    ("error_after", {"method": "PATCH", "path": "/issues/", "chance": 0.08}),
    ("delay", {"method": "POST", "path": "/issues/", "chance": 0.1, "seconds": 0.5}),  # widens the races
    ("secondary_limit", {"chance": 0.004, "status": 429}),
    ("primary_limit", {"chance": 0.002, "seconds": 2}),
]


def _add_faults(github):
    return [github.faults.add(kind, times=None, **options) for kind, options in GITHUB_FAULTS]


class Run:
    def __init__(self, directory, seed, postgres=None):
        self._directory = directory
        self._seed = seed
        self._postgres = postgres
        self._url = postgres.new_database() if postgres else f"sqlite:///{directory / 'tftriage.sqlite'}"
        self.counts = Counter()

    async def play(self, deliveries):
        """Returns what is wrong at the end."""
        with FakeGitHub(seed=self._seed) as github:
            # Weeks of a tracker's life pass in minutes, so only the `primary_limit` fault may end the hour's budget.
            github.limits.hourly = dict.fromkeys(github.limits.hourly, 1_000_000)
            world = self._world = World(github, self._directory)
            world.provider.commit("Use the waiting label", {SETTINGS_PATH: "behaviours: {waiting_label: true}"})
            variables = world.variables() | {"DATABASE_URL": self._url}
            replicas = [Replica(self._directory / f"replica{n}", variables) for n in range(REPLICAS)]
            people = People(world.repository, Random(self._seed))
            try:
                async with load_balancer(replicas, Random(self._seed)) as github.hooks.url:
                    await asyncio.gather(*(replica.start() for replica in replicas))
                    await self._storm(github, replicas, people, deliveries)
                    return await self._calm(github, people) or await self._close_and_undo(github, people, variables)
            finally:
                for replica in replicas:
                    replica.kill()
                self.counts.update(people.counts())
                self.counts["deliveries that failed"] = sum(each.status_code != 202 for each in github.hooks.attempts)
                self.counts["GraphQL points"] = github.limits.spent["graphql"]
                self.counts["redeliveries"] = sum(each.redelivery for each in github.hooks.attempts)

    async def _storm(self, github, replicas, people, deliveries):
        faults = _add_faults(github)
        traffic = asyncio.create_task(self._traffic(github.hooks, people, deliveries))
        random = Random(self._seed)
        mishaps = [self._kill, self._pause, self._wipe, self._damage_caches, self._leave_git_locks, self._break_issue]
        mishaps += [self._restart_database] if self._postgres else []
        random.shuffle(mishaps)
        for count, mishap in enumerate(cycle(mishaps)):
            if count == len(mishaps):  # every replica must now fetch, whatever was done to its clone
                self._release()
            elif traffic.done() and count > len(mishaps):
                break
            await asyncio.sleep(random.uniform(1, 3))
            await mishap(random.choice(replicas))
        await traffic
        github.faults.clear()
        for fault in faults:
            self.counts[f"GitHub: {fault.kind}"] += fault.fired

    async def _traffic(self, hooks, people, deliveries):
        random, sent, sending = Random(self._seed), [], []
        while len(sent) < deliveries:
            echoes = hooks.take()  # of the bot's own writes, which come on top
            for _ in range(WINDOW):
                people.act()
            taken = hooks.take()
            fresh = [each for each in taken if each.payload["sender"]["type"] != "Bot"]
            repeats = [random.choice(sent + fresh) for _ in fresh if random.random() < REPEATED]
            sent += fresh + repeats
            batch = taken + repeats + echoes
            random.shuffle(batch)
            for delivery in batch:
                sending.append(asyncio.create_task(hooks.deliver(deliveries=[delivery])))
                await asyncio.sleep(WINDOW / PER_SECOND / len(batch))
        await asyncio.gather(*sending)
        self.counts["deliveries"] = len(sent)

    def _release(self):
        fix = {FIREWALL: guard_ports(self._world.provider)}
        self._world.provider.commit("nimbus_firewall: skip empty ports (#70)", fix, tag=f"v{RELEASE}")
        self._world.repository.release(f"v{RELEASE}")

    async def _close_and_undo(self, github, people, variables):
        """A sweep and its undo run beside the replicas while GitHub fails, each until it gets through."""
        self.counts["double comments removed"] = sum(
            each.method == "DELETE" and "/comments/" in each.path for each in github.writes
        )
        variables = os.environ | variables | {"TFTRIAGE_HOME": str(self._directory / "laptop")}

        async def run(*arguments):
            _add_faults(github)
            for _ in range(COMMAND_TRIES):
                pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
                process = await asyncio.create_subprocess_exec(*COMMAND, *arguments, env=variables, **pipes)
                said = (await process.communicate())[0].decode()
                if not process.returncode:
                    github.faults.clear()
                    return said
            raise AssertionError(said)

        said = await run("sweep", "--list", "fixed", "--apply", "close", "--yes")
        if wrong := await self._calm(github, people, closed=True):
            return wrong
        self.counts["issues closed and reopened"] = people.counts()["comments due"]
        await run("undo", re.search(r"tftriage undo (\S+)", said)[1])
        return await self._calm(github, people)

    async def _calm(self, github, people, closed=False):
        """Waits until nothing has been wrong, and no issue has had work waiting, for a while."""
        deadline, quiet_since = time.monotonic() + CATCH_UP_WITHIN, time.monotonic()
        with closing(Database(self._url)) as database:
            while time.monotonic() < min(deadline, quiet_since + QUIET_FOR):
                await github.hooks.deliver()
                with database.reading() as connection, github.lock:
                    now = queue_status(connection)
                    wrong = people.faults(closed) + [
                        f"{each.name} was set aside: {each.error}" for each in now.set_aside
                    ]
                wrong += [f"{name} still has work: {now.retrying}" for name in {"inbox", "live"} & now.waiting.keys()]
                quiet_since = time.monotonic() if wrong else quiet_since
                await asyncio.sleep(0.3)
        return wrong

    async def _kill(self, replica):
        self.counts["kills"] += 1
        replica.kill()
        await replica.start()

    async def _wipe(self, replica):
        self.counts["restarts with an empty disk"] += 1
        replica.kill(wipe_disk=True)
        await replica.start()

    async def _damage_caches(self, replica):
        self.counts["restarts with damaged caches"] += 1
        replica.kill()
        for file in (each for each in (replica.home / "cache").rglob("*") if each.is_file()):
            file.write_bytes(Random(self._seed).randbytes(4096))
        await replica.start()

    async def _leave_git_locks(self, replica):
        self.counts["git locks left"] += 1
        for clone in (each.parent for each in replica.home.glob("clones/*/HEAD")):
            for name in ("HEAD", "packed-refs", "refs/heads/main"):
                (clone / f"{name}.lock").parent.mkdir(parents=True, exist_ok=True)
                (clone / f"{name}.lock").touch()

    async def _break_issue(self, _replica):
        """For long enough that workers and a sync meet it."""
        self.counts["issues that GraphQL failed on"] += 1
        issue = list(self._world.repository.issues.values())[-1]
        issue.failure = "error"
        asyncio.get_running_loop().call_later(TIMINGS.sync_every, setattr, issue, "failure", None)

    async def _pause(self, replica):
        self.counts["pauses past the lease"] += 1
        replica.signal(signal.SIGSTOP)
        await asyncio.sleep(TIMINGS.lease * 1.7)
        replica.signal(signal.SIGCONT)

    async def _restart_database(self, _replica):
        self.counts["database crashes"] += 1
        await asyncio.to_thread(self._postgres.stop)
        await asyncio.sleep(1)
        await asyncio.to_thread(self._postgres.start)
