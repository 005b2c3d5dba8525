"""A small pool of worker processes, so that a report or a history that takes too long can be killed."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from importlib import import_module
from typing import Any, NamedTuple

from msgspec import Struct
from pebble import ProcessExpired, ProcessPool

from bot.analysis.reading import Reading
from bot.analysis.snapshot import Snapshot
from bot.batches import batches
from rules.fixes.verdict import Question
from rules.issue import Case
from rules.labels.label import Conventions
from rules.provider.provider import Provider
from rules.triage import Triage

DISCOVERY_TIME_LIMIT = 300  # seconds, for indexing a large history for the first time

_Arguments = tuple[Any, ...]


class Sizing(Struct, frozen=True, kw_only=True):
    processes: int
    batch: int  # issues a message
    ahead: int  # messages sent before the oldest answer is awaited
    time_limit: float = 30  # seconds for one issue, where a verdict takes under one
    megabytes: float = float("inf")  # past which the workers are replaced, and their caches with them


# Long batches keep one resource's issues in one worker's caches, and a deep queue hides the slow ones.
FOR_BULK = Sizing(processes=min(os.cpu_count() or 1, 4), batch=100, ahead=12)
# A new issue waits behind at most two short batches. With git and the server itself, this stays under 500 MB.
FOR_SERVER = Sizing(processes=1, batch=10, ahead=1, megabytes=160)


class _Sent(NamedTuple):
    batch: list[_Arguments]
    workers: ProcessPool
    answer: Future[tuple[list[Any], float]]


class AnalystPool:
    """Its methods block, and may be called from many threads. Workers start when there is work."""

    def __init__(self, sizing: Sizing = FOR_BULK) -> None:
        self._sizing = sizing
        self._lock = threading.Lock()
        self._workers = self._new_workers()

    def warm_up(self) -> None:
        """Starts a worker now, so that its imports overlap whatever the caller does next."""
        self._workers.schedule(_import_rules)

    def provider(self, snapshot: Snapshot) -> Provider:
        """Also builds the history's index, so call it before the others."""
        provider: Provider = self._receive(self._send(snapshot, "provider", [()], DISCOVERY_TIME_LIMIT))[0]
        return provider

    def read(self, snapshot: Snapshot, cases: Iterable[Case]) -> Iterator[Reading]:
        return self._map(snapshot, "read", ((case,) for case in cases))

    def conclude(self, snapshot: Snapshot, questions: Iterable[Question], conventions: Conventions) -> Iterator[Triage]:
        return self._map(snapshot, "conclude", ((question, conventions) for question in questions))

    def close(self) -> None:
        self._workers.stop()  # type: ignore[no-untyped-call]
        self._workers.join()

    def _map(self, snapshot: Snapshot, method: str, calls: Iterator[_Arguments]) -> Iterator[Any]:
        """In order, and reading only a little ahead."""
        running: deque[_Sent] = deque()
        for batch in batches(calls, self._sizing.batch):
            running.append(self._send(snapshot, method, batch, self._sizing.time_limit + len(batch) - 1))
            if len(running) > self._sizing.ahead:
                yield from self._collect(snapshot, method, running.popleft())
        for sent in running:
            yield from self._collect(snapshot, method, sent)

    def _collect(self, snapshot: Snapshot, method: str, sent: _Sent) -> list[Any]:
        try:
            return self._receive(sent)
        except (TimeoutError, ProcessExpired) as error:
            if len(sent.batch) > 1:  # one slow issue must not cost its neighbours their answers
                return [answer for call in sent.batch for answer in self._map(snapshot, method, iter([call]))]
            too_slow = f"reading history took over {self._sizing.time_limit} s"
            problem = too_slow if isinstance(error, TimeoutError) else "the analysis process died"
            return self._receive(self._send(snapshot, method, [(*sent.batch[0], problem)], DISCOVERY_TIME_LIMIT))

    def _send(self, snapshot: Snapshot, method: str, batch: list[_Arguments], time_limit: float) -> _Sent:
        with self._lock:
            return _Sent(
                batch, self._workers, self._workers.schedule(_run, [snapshot, method, batch], timeout=time_limit)
            )

    def _receive(self, sent: _Sent) -> list[Any]:
        answers, megabytes = sent.answer.result()
        with self._lock:
            if megabytes > self._sizing.megabytes and sent.workers is self._workers:
                sent.workers.close()  # type: ignore[no-untyped-call]
                sent.workers.join()  # they finish what they were sent; others beside them would double the memory
                self._workers = self._new_workers()
        return answers

    def _new_workers(self) -> ProcessPool:
        context = multiprocessing.get_context("spawn")  # forking a process that has threads and sockets is unsafe
        return ProcessPool(self._sizing.processes, initializer=_start_worker, context=context)


def _start_worker() -> None:
    gc.set_threshold(50_000)  # the rules make many short-lived values and few cycles
    os.nice(5)  # on a small host, acknowledging a delivery comes before reading history
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent stops the pool


def _import_rules() -> None:
    import_module("bot.analysis.analyst")


def _run(snapshot: Snapshot, method: str, batch: list[_Arguments]) -> tuple[list[Any], float]:
    """The answers, and the worker's resident megabytes."""
    import psutil

    from bot.analysis.analyst import analyst_of  # only workers pay for importing the rules

    call = getattr(analyst_of(snapshot), method)
    return [call(*arguments) for arguments in batch], psutil.Process().memory_info().rss / 1e6
