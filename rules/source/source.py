"""One state of a clone, and the caches of what has been read from it."""

from collections.abc import Callable, Hashable
from datetime import datetime
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from cachetools import LRUCache

from rules.history import History

P = ParamSpec("P")
T = TypeVar("T")


class Source:
    """The functions of `rules.source` take it first. Its caches end with it, so none outlives a fetch."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.caches: dict[object, LRUCache[Hashable, Any]] = {}
        self.lasting_caches: dict[object, LRUCache[Hashable, Any]] = {}

    def until(self, moment: datetime) -> "Source":
        """The source as it stood then."""
        earlier = Source(self.history.until(moment))
        earlier.lasting_caches = self.lasting_caches
        return earlier


def cached(
    size: int, weigh: Callable[[Any], int] | None = None, lasting: bool = False
) -> Callable[[Callable[Concatenate[Source, P], T]], Callable[Concatenate[Source, P], T]]:
    """Keeps a function's latest answers in its Source: `size` of them, or up to that total by `weigh`.

    A `lasting` answer depends only on commits and blobs, so it also serves the source as it stood earlier.
    An error is not kept, so a question that git failed to answer is asked again.
    """

    def decorate(function: Callable[Concatenate[Source, P], T]) -> Callable[Concatenate[Source, P], T]:
        @wraps(function)
        def answer(source: Source, /, *arguments: P.args, **named: P.kwargs) -> T:
            caches = source.lasting_caches if lasting else source.caches
            if (cache := caches.get(function)) is None:
                cache = caches[function] = LRUCache(size, weigh)
            key = (arguments, *named.items()) if named else arguments
            try:
                found: T = cache[key]
            except KeyError:
                pass
            else:
                return found
            found = function(source, *arguments, **named)
            if cache.getsizeof(found) <= size:
                cache[key] = found
            return found

        return answer

    return decorate
