import pytest

from rules.fixes.ranking.evidence import introduced_by_evidence as introduced_by
from rules.reading.report import Fact

TITLE = "backup_window is lost"


def test_suspects_are_the_resources_changes_between_the_versions_best_first(shop):
    shop.touch("Rework backup_window (#1)", "v1.1.0")
    shop.touch("Rework the size (#2)")
    shop.builder.commit("Rework backup_window (#3)", {"internal/tape/tape.go": "package tape\n"})
    shop.edit("Tidy (#4)", "collect(d, 1)", 'collect(d, "backup_window")', "v1.2.0", path=shop.helpers)
    shop.touch("Fix backup_window (#5)", "v1.3.0")
    worked_on = Fact("1.1.0", "the description")
    assert [each.pr for each in shop.ask(introduced_by, TITLE, "1.2.0", worked_on=worked_on).suspects] == [4]
    found = shop.ask(introduced_by, "The backup window is lost", "1.2.0", worked_on=worked_on)
    assert [(each.pr, each.release) for each in found.suspects] == [(4, "1.2.0"), (2, "1.2.0")]
    assert (found.verdict, found.headline, found.candidates) == ("unknown", None, ())


def test_only_a_few_are_listed(shop):
    for number in range(1, 8):
        shop.touch(f"Rework (#{number})", f"v1.{number}.0")
    assert len(shop.ask(introduced_by, TITLE, "1.7.0", worked_on=Fact("1.0.0", "the description")).suspects) == 3


@pytest.mark.parametrize(
    ("worked_on", "broken"),
    [(None, "1.1.0"), ("1.0.0", None), ("1.1.0", "1.0.0"), ("0.9.0", "1.1.0"), ("1.1.0", "1.2.0")],
)
def test_nothing_without_two_releases_in_order_and_a_change_between(shop, worked_on, broken):
    shop.touch("Rework backup_window (#1)", "v1.1.0")
    shop.builder.commit("Elsewhere", {"README.md": "acme\n"}, "v1.2.0")
    assert shop.ask(introduced_by, TITLE, broken, worked_on=worked_on and Fact(worked_on, "the description")) is None
