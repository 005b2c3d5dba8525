"""Whether a later report of a crash was triaged without knowing how an earlier one stands."""

from rules.duplicates.matches import Duplicates
from rules.issue import Corrections, Issue


def has_missed(seen: Duplicates, earlier: Issue, corrections: Corrections) -> bool:
    for match in seen.stated:
        if match.number == earlier.number:
            then = (match.status == "open", match.closing_pulls, match.corrections)
            return then != (earlier.state == "open", earlier.closing_pulls, corrections)
    # Only the first few reports of a common crash are listed, so not being among them means nothing.
    return earlier.number not in seen.ranked and not any(match.number < (earlier.number or 0) for match in seen.stated)
