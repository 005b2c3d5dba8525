"""Helping with a typo."""

from collections.abc import Iterable

from rapidfuzz import fuzz, process

MIN_SIMILARITY = 60  # a judgement: `lable` reaches `label`, and unrelated short words do not reach each other


def nearest(typed: str, choices: Iterable[str]) -> str | None:
    best = process.extractOne(
        typed, list(choices), scorer=fuzz.ratio, processor=str.casefold, score_cutoff=MIN_SIMILARITY
    )
    return best[0] if best else None
