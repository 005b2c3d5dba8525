import pytest

from rules.language.symptoms import CRASH, symptoms_cured


@pytest.mark.parametrize(
    ("message", "is_cured"),
    [("Panic on read", True), ("Fix a crash", True), ("Read hispanic locales", False), ("Add auto_crash", False)],
)
def test_a_cure_counts_only_from_the_start_of_a_word(message, is_cured):
    assert (CRASH in symptoms_cured(message)) == is_cured
