"""Cutting a long list into pages."""

import math
import re
from collections.abc import Sequence
from typing import TypeVar

from aiohttp import web

from rules.queries.catalog import Answer

PAGE_SIZE = 50

T = TypeVar("T")


def count_parameter(request: web.Request, name: str, default: int, most: int = 999_999) -> int:
    typed = request.query.get(name, str(default))
    if not (re.fullmatch(r"[0-9]{1,6}", typed) and 1 <= int(typed) <= most):
        raise web.HTTPBadRequest(text=f"`{name}` takes a number from 1 to {most:,}.")
    return int(typed)


class Paging:
    def __init__(self, request: web.Request, total: int, size: int = PAGE_SIZE) -> None:
        self.number = count_parameter(request, "page", 1)
        self.last = max(1, math.ceil(total / size))
        self.size = size
        self.start = (self.number - 1) * size
        url = request.rel_url
        self.previous = str(url.update_query(page=min(self.number - 1, self.last))) if self.number > 1 else None
        self.next = str(url.update_query(page=self.number + 1)) if self.number < self.last else None

    def of(self, rows: Sequence[T]) -> Sequence[T]:
        return rows[self.start : self.start + self.size]

    def of_answer(self, answer: Answer) -> Answer:
        return Answer(list(self.of(answer.issues)), answer.grouped_by, list(self.of(answer.groups)))
