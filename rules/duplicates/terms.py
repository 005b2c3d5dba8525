"""A report's text as hashed terms with weights, which is all that the search index keeps of it.

A term is a stemmed word, two words in a row, or a whole identifier. Its weight depends on this report alone, so it is
worked out once. How rare the term is among earlier issues is applied at each search.
"""

import re
import struct
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from math import hypot, log, log2
from zlib import crc32

from rules.language.words import MAX_CHARACTERS, words_and_compounds
from rules.provider.provider import Provider
from rules.reading.posts import own_lines
from rules.reading.report import Report

# A term is packed into 32 bits: its hash above, and below it how many steps its weight is under 1.
WEIGHT_BITS = 6
STEPS_PER_HALVING = 6

# Chosen on the duplicates that the maintainers of Rust (2013 and 2014) and of Hadoop marked.
TITLE_WEIGHT = 1.3
PASTED_WEIGHT = 0.7
PAIR_WEIGHT = 0.5
LENGTH_DAMPING = 0.75  # at 0 a long log drowns the title; at 1 a part of three words counts like one of hundreds
MAX_TERMS = 400  # the heaviest; more cost memory and found no more

_SHORTEST_PART = 3.0  # a part of one or two words is weighed as if it had more
_LONGEST_BODY = 3 * MAX_CHARACTERS
_ERROR_LINE = re.compile(r"\b(?:error|panic\w*|fatal|failed)\b.{0,200}?[:'\"]|error:", re.IGNORECASE)


def report_terms(title: str, body: str, report: Report, provider: Provider) -> bytes:
    """The whole report, less its template's words."""
    in_prose = set(report.prose.split("\n"))
    errors = list(report.errors)
    prose = [fact.value for fact in report.resources if fact.certain]
    pasted: list[str] = []
    for line in dict.fromkeys(own_lines(body[:_LONGEST_BODY], provider)):
        (errors if _ERROR_LINE.search(line) else prose if line in in_prose else pasted).append(line)
    return weighted_terms(title, errors="\n".join(errors), prose="\n".join(prose), pasted="\n".join(pasted))


def weighted_terms(title: str, *, errors: str = "", prose: str = "", pasted: str = "") -> bytes:
    """Each part is scaled by its own length. The terms are in the order of their hashes."""
    weights: dict[str, float] = {}
    for text, part_weight in ((title, TITLE_WEIGHT), (errors, 1), (prose, 1), (pasted, PASTED_WEIGHT)):
        part = _part(text)
        scale = part_weight / max(hypot(*part.values()), _SHORTEST_PART) ** LENGTH_DAMPING
        for term, weight in part.items():
            weights[term] = weights.get(term, 0) + weight * scale
    length = hypot(*weights.values())
    lightest = 2**WEIGHT_BITS - 1
    steps = {
        term_hash(term): min(round(log2(length / weights[term]) * STEPS_PER_HALVING), lightest)
        for term in reversed(sorted(weights, key=weights.__getitem__, reverse=True)[:MAX_TERMS])
    }
    return struct.pack(f"<{len(steps)}I", *sorted(each << WEIGHT_BITS | step for each, step in steps.items()))


def term_hash(term: str) -> int:
    return crc32(term.encode(errors="replace")) >> WEIGHT_BITS


def hashed(phrases: Iterable[str]) -> tuple[str, ...]:
    """Word by word, so that phrases can still be compared in part. A pasted secret cannot be read back from it."""
    return tuple(" ".join(f"{crc32(word.encode(errors='replace')):x}" for word in each.split()) for each in phrases)


def _part(text: str) -> dict[str, float]:
    stems, compounds = words_and_compounds(text.replace("://", " "))  # two reports may link to one page
    weights = {term: 1 + log(count) for term, count in Counter(stems + compounds).items()}
    pairs = Counter(map(" ".join, pairwise(stems)))
    return weights | {term: PAIR_WEIGHT * (1 + log(count)) for term, count in pairs.items()}
