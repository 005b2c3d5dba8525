"""A small pool of worker processes, so that a report or a history that takes too long can be killed."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from importlib import import_module
from logging.handlers import BufferingHandler
from typing import Any

from msgspec import Struct
from pebble import ProcessExpired, ProcessPool

from bot.common.batches import batches
from bot.triage.snapshot import Snapshot
from rules.fixes.verdict import Question
from rules.issue import Case
from rules.label import Conventions
from rules.provider.provider import Provider
from rules.triage import Reading, Triage

DISCOVERY_TIME_LIMIT = 300  # seconds, for indexing a large history for the first time
GC_THRESHOLD = 50_000  # the rules make many short-lived values and few cycles
PATIENCE = 0.3  # seconds that an issue waits for a busy worker; starting a spare one takes about as long

_Arguments = tuple[Any, ...]


class Sizing(Struct, frozen=True, kw_only=True):
    processes: int
    spares: int = 0  # more processes, started only for a single issue that would wait behind slow work
    batch: int  # issues a message
    ahead: int  # messages sent before the oldest answer is awaited
    time_limit: float = 30  # seconds for one issue, where a verdict takes under one
    megabytes: float = float("inf")  # past which a worker is replaced, and its caches with it


# Long batches keep one resource's issues in one worker's caches, and a deep queue hides the slow ones.
# Two workers of this size and the main process stay under 1 GB.
FOR_BULK = Sizing(processes=min(os.cpu_count() or 1, 2), batch=100, ahead=12, megabytes=310)
# With the server itself, one worker stays under 500 MB.
FOR_SERVER = Sizing(processes=1, spares=1, batch=10, ahead=1, megabytes=210)


class AnalystPool:
    """Its methods block, and may be called from many threads. Workers start when there is work."""

    def __init__(self, sizing: Sizing = FOR_BULK) -> None:
        self._sizing = sizing
        self._workers: list[ProcessPool] = []  # each is one process; the oldest, with the fullest caches, comes first
        self._busy: dict[ProcessPool, float] = {}  # since when
        self._issues_waiting = 0
        self._is_closed = False
        self._changed = threading.Condition()
        self._senders = ThreadPoolExecutor(sizing.processes, "analysis")

    def warm_up(self) -> None:
        """Starts a worker now, so that its imports overlap whatever the caller does next."""
        with self._worker(is_urgent=False) as worker:
            worker.schedule(_import_rules)

    def provider(self, snapshot: Snapshot) -> Provider:
        """Also builds the history's index, so call it before the others."""
        provider: Provider = self._call(snapshot, "provider", [()], DISCOVERY_TIME_LIMIT, is_urgent=False)[0]
        return provider

    def read(self, snapshot: Snapshot, cases: Iterable[Case]) -> Iterator[Reading]:
        return self._map(snapshot, "read", ((case,) for case in cases))

    def conclude(self, snapshot: Snapshot, questions: Iterable[Question], conventions: Conventions) -> Iterator[Triage]:
        return self._map(snapshot, "conclude", ((question, conventions) for question in questions))

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            workers = list(self._workers)
            self._changed.notify_all()
        for worker in workers:
            _stop(worker)
        self._senders.shutdown(cancel_futures=True)

    def _map(self, snapshot: Snapshot, method: str, calls: Iterator[_Arguments]) -> Iterator[Any]:
        """In order, and reading only a little ahead."""
        running: deque[Future[list[Any]]] = deque()
        for batch in batches(calls, self._sizing.batch):
            if len(batch) == 1 and not running:
                yield from self._answer(snapshot, method, batch, is_urgent=True)
                continue
            running.append(self._senders.submit(self._answer, snapshot, method, batch, is_urgent=False))
            if len(running) > self._sizing.ahead:
                yield from running.popleft().result()
        for answers in running:
            yield from answers.result()

    def _answer(self, snapshot: Snapshot, method: str, batch: list[_Arguments], is_urgent: bool) -> list[Any]:
        try:
            return self._call(snapshot, method, batch, self._sizing.time_limit + len(batch) - 1, is_urgent)
        except (TimeoutError, ProcessExpired) as error:
            if len(batch) > 1:  # one slow issue must not cost its neighbours their answers
                return [answer for call in batch for answer in self._answer(snapshot, method, [call], is_urgent)]
            too_slow = f"reading history took over {self._sizing.time_limit} s"
            problem = too_slow if isinstance(error, TimeoutError) else "the analysis process died"
            return self._call(snapshot, method, [(*batch[0], problem)], DISCOVERY_TIME_LIMIT, is_urgent)

    def _call(
        self, snapshot: Snapshot, method: str, batch: list[_Arguments], time_limit: float, is_urgent: bool
    ) -> list[Any]:
        with self._worker(is_urgent) as worker:
            sent = worker.schedule(_run, [snapshot, method, batch], timeout=time_limit)
            while not wait([sent], timeout=1).done:  # a stopped worker leaves its answer unset
                self._check_open()
            answers, warnings, megabytes = sent.result()
            if megabytes > self._sizing.megabytes:
                _stop(worker)  # before its successor starts, or the memory would double
        for warning in warnings:
            logging.getLogger(__name__).warning(warning)
        return list(answers)

    @contextmanager
    def _worker(self, is_urgent: bool) -> Iterator[ProcessPool]:
        with self._changed:
            self._issues_waiting += is_urgent
            try:
                while not (worker := self._free_worker(is_urgent)):
                    self._changed.wait(PATIENCE / 6)
            finally:
                self._issues_waiting -= is_urgent
            self._busy[worker] = time.monotonic()
        try:
            yield worker
        finally:
            with self._changed:
                del self._busy[worker]
                self._workers = [each for each in self._workers if each.active]
                # A spare that went on with a flood of issues would fill its caches too.
                for spare in self._workers[self._sizing.processes :]:
                    if spare not in self._busy and not any(self._are_slow()):
                        self._workers.remove(spare)
                        threading.Thread(target=_stop, args=[spare]).start()
                self._changed.notify_all()

    def _free_worker(self, is_urgent: bool) -> ProcessPool | None:
        self._check_open()
        if self._issues_waiting and not is_urgent:
            return None
        most = self._sizing.processes
        usable = self._workers if is_urgent else self._workers[:most]
        if idle := next((each for each in usable if each not in self._busy), None):
            return idle
        if is_urgent and all(self._are_slow()):
            most += self._sizing.spares
        if len(self._workers) >= most:
            return None
        context = multiprocessing.get_context("spawn")  # forking a process that has threads and sockets is unsafe
        self._workers.append(ProcessPool(1, initializer=_start_worker, context=context))
        return self._workers[-1]

    def _are_slow(self) -> list[bool]:
        """For each busy worker."""
        return [time.monotonic() - since > PATIENCE for since in self._busy.values()]

    def _check_open(self) -> None:
        if self._is_closed:
            raise CancelledError


def _stop(worker: ProcessPool) -> None:
    worker.stop()  # type: ignore[no-untyped-call]
    worker.join()


_warnings = BufferingHandler(sys.maxsize)  # a worker's, which its parent logs in its own format


def _start_worker() -> None:
    gc.set_threshold(GC_THRESHOLD)
    os.nice(10)  # on a small host, acknowledging a delivery comes before reading history
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent stops the pool
    logging.getLogger().addHandler(_warnings)


def _import_rules() -> None:
    import_module("bot.triage.analyst")


def _run(snapshot: Snapshot, method: str, batch: list[_Arguments]) -> tuple[list[Any], list[str], float]:
    """The answers, what was logged meanwhile, and the worker's resident megabytes."""
    import psutil

    from bot.triage.analyst import analyst_of  # only workers pay for importing the rules

    call = getattr(analyst_of(snapshot), method)
    answers = [call(*arguments) for arguments in batch]
    warnings = [record.getMessage() for record in _warnings.buffer]
    _warnings.flush()
    return answers, warnings, psutil.Process().memory_info().rss / 1e6
