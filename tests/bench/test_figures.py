from bench.figures import Figure, figure_table, percentile


def test_each_figure_is_judged_by_its_own_target():
    figures = [
        Figure("slow", 1234.5, "ms", at_most=1000),
        Figure("quick", 0.2, "s", at_most=0.2),
        Figure("behind", 1.5, "times", at_least=2),
        Figure("peer", 4, "ms"),
    ]
    assert [row[1:] for row in figure_table(figures).rows] == [
        ("1,234 ms", "≤ 1000 ms", "MISSED"),
        ("0.2 s", "≤ 0.2 s", "met"),
        ("1.5 times", "≥ 2 times", "MISSED"),
        ("4 ms", None, None),
    ]


def test_a_percentile_is_a_measured_value():
    assert [percentile(range(40, 0, -1), percent) for percent in (50, 95, 99)] == [20, 38, 40]
