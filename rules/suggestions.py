"""Helping with a typo."""

import re
from collections.abc import Iterable

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

MIN_SIMILARITY = 60  # a judgement: `lable` reaches `label`, and unrelated short words do not reach each other
MIN_LETTERS_RIGHT = 0.75  # a judgement: one slip in four letters, so `opne` is `open` and `title` is not `state`
MIN_ABBREVIATION = 3

_NEGATION = re.compile(r"(?:un|non|not|no)[-_ ]?")


def nearest(typed: str, choices: Iterable[str]) -> str | None:
    """The most similar choice, which may mean something else."""
    best = process.extractOne(
        typed, list(choices), scorer=fuzz.ratio, processor=str.casefold, score_cutoff=MIN_SIMILARITY
    )
    return best[0] if best else None


def meant(typed: str, choices: Iterable[str]) -> str | None:
    """The choice of which this is a misspelling, or the only one that starts with it. Never its opposite."""
    typed = typed.casefold()
    folded = {choice.casefold(): choice for choice in sorted(choices) if not _negates(typed, choice.casefold())}
    best = process.extractOne(typed, list(folded), scorer=OSA.normalized_similarity, score_cutoff=MIN_LETTERS_RIGHT)
    longer = [choice for choice in folded if choice.startswith(typed)] if len(typed) >= MIN_ABBREVIATION else []
    return folded[best[0]] if best else folded[longer[0]] if len(longer) == 1 else None


def _negates(typed: str, choice: str) -> bool:
    return typed.endswith(choice) and _NEGATION.fullmatch(typed.removesuffix(choice)) is not None
