"""What maintainers have said: chains of duplicates, and pairs that are not duplicates."""

from rules.duplicates.known import KnownIssue
from rules.duplicates.tracker import Tracker


def marked_as(tracker: Tracker, known: KnownIssue) -> int | None:
    """The issue that this one duplicates, unless that is gone or either of the two has rejected the other."""
    number = known.duplicate_of
    if number is None or number not in tracker.issues or number in known.corrections.not_duplicates:
        return None
    return None if known.number in tracker.issues[number].corrections.not_duplicates else number


def chain(tracker: Tracker, number: int) -> list[int]:
    """From an issue to its canonical one. A loop ends at its oldest issue, wherever it is entered."""
    seen = {number: None}
    while (known := tracker.issues.get(number)) and (following := marked_as(tracker, known)):
        if following in seen:
            path = list(seen)
            return path[: path.index(min(path[path.index(following) :])) + 1]
        number = following
        seen[number] = None
    return list(seen)


def canonical(tracker: Tracker, number: int) -> int:
    return chain(tracker, number)[-1]


def rejected(tracker: Tracker, known: KnownIssue) -> set[int]:
    """The issues set apart from this one or from any that is marked the same as it, in either direction."""
    numbers = set(known.corrections.not_duplicates)
    for relative in _family(tracker, known):
        numbers |= tracker.sharing("rejects", relative)
        if relative != known.number:
            numbers.update(tracker.issues[relative].corrections.not_duplicates)
    return numbers


def _family(tracker: Tracker, known: KnownIssue) -> set[int]:
    waiting = [number for number in (known.number, marked_as(tracker, known)) if number is not None]
    family = set(waiting)
    while waiting:
        number = waiting.pop()
        linked = {each for each in tracker.sharing("marks", number) if marked_as(tracker, tracker.issues[each])}
        if number != known.number and (parent := marked_as(tracker, tracker.issues[number])):
            linked.add(parent)
        waiting += linked - family
        family |= linked
    return family
