"""A small pool of worker processes, so that a report or a history that takes too long can be killed."""

import gc
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import Any

from pebble import ProcessExpired, ProcessPool

from bot.analysis.reading import Reading
from bot.analysis.source import Source
from rules.fixes.verdict import Question
from rules.issue import Case
from rules.labels.label import Conventions
from rules.provider.provider import Provider
from rules.triage import Triage

TIME_LIMIT = 30  # seconds for one issue, where a verdict takes under one
DISCOVERY_TIME_LIMIT = 300  # indexing a large history for the first time
BATCH = 25  # issues a message: enough to make the cost of messages vanish in a sweep

_Arguments = tuple[Any, ...]


class AnalystPool:
    """Its methods block, and may be called from many threads."""

    def __init__(self, processes: int = 2, time_limit: float = TIME_LIMIT) -> None:
        self._processes = processes
        self._time_limit = time_limit
        # Forking a process that has threads and sockets is unsafe.
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPool(processes, initializer=_start_worker, context=context)

    def provider(self, source: Source) -> Provider:
        """Also builds the history's index, so call it before the others."""
        provider: Provider = self._schedule(source, "provider", [()], DISCOVERY_TIME_LIMIT).result()[0]
        return provider

    def read(self, source: Source, cases: Iterable[Case]) -> Iterator[Reading]:
        return self._map(source, "read", ((case,) for case in cases))

    def conclude(self, source: Source, questions: Iterable[Question], conventions: Conventions) -> Iterator[Triage]:
        return self._map(source, "conclude", ((question, conventions) for question in questions))

    def close(self) -> None:
        self._pool.stop()  # type: ignore[no-untyped-call]
        self._pool.join()

    def _map(self, source: Source, method: str, calls: Iterator[_Arguments]) -> Iterator[Any]:
        """In order, and reading only a little ahead."""
        running: deque[tuple[list[_Arguments], Future[list[Any]]]] = deque()
        while (batch := list(islice(calls, BATCH))) or running:
            if batch:
                running.append((batch, self._schedule(source, method, batch, self._time_limit)))
            if not batch or len(running) > self._processes:
                yield from self._collect(source, method, *running.popleft())

    def _collect(self, source: Source, method: str, batch: list[_Arguments], future: Future[list[Any]]) -> list[Any]:
        try:
            return list(future.result())
        except (TimeoutError, ProcessExpired) as error:
            if len(batch) > 1:  # one slow issue must not cost its neighbours their answers
                return [answer for call in batch for answer in self._map(source, method, iter([call]))]
            timed_out = isinstance(error, TimeoutError)
            problem = f"reading history took over {self._time_limit} s" if timed_out else "the analysis process died"
            return list(self._schedule(source, method, [(*batch[0], problem)], DISCOVERY_TIME_LIMIT).result())

    def _schedule(self, source: Source, method: str, batch: list[_Arguments], time_limit: float) -> Future[list[Any]]:
        return self._pool.schedule(_run, [source, method, batch], timeout=time_limit)


def _start_worker() -> None:
    gc.set_threshold(50_000)  # the rules make many short-lived values and few cycles
    os.nice(5)  # on a small host, acknowledging a delivery comes before reading history
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent stops the pool


def _run(source: Source, method: str, batch: list[_Arguments]) -> list[Any]:
    from bot.analysis.analyst import analyst_of  # only workers pay for importing the rules

    call = getattr(analyst_of(source), method)
    return [call(*arguments) for arguments in batch]
