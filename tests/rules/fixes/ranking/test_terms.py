import pytest

from rules.fixes.ranking.terms import is_compound, is_part_of, terms_of


def test_a_schema_key_and_a_go_field_give_the_same_terms():
    assert terms_of("backup_window") == terms_of("BackupWindow")
    assert sum(map(is_compound, terms_of("backup_window"))) == 1


@pytest.mark.parametrize(("report", "message"), [("failover", "fail-over"), ("destroying", "Destroy")])
def test_spellings_of_one_word_meet(report, message):
    assert terms_of(report) & terms_of(message)


def test_words_of_any_report_or_change_are_no_terms():
    assert terms_of("Fix the error that always shows when updating this property") == set()


def test_the_words_of_a_resources_name_are_told_from_others():
    terms = terms_of("Front Door policies expire")
    assert {term for term in terms if not is_part_of(term, "acme_frontdoor_policy")} == terms_of("expire")
