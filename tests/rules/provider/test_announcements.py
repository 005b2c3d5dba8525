import pytest

from rules.provider.announcements import announces_releases


@pytest.mark.parametrize(
    ("events", "step", "announced"),
    [
        ("{milestone: {types: [closed]}}", "uses: someone/action-milestone-comment@v2", "milestone"),
        ("milestone", "run: gh issue comment $NUMBER --body Released", "milestone"),
        ("[release]", "uses: someone/github-release-commenter@v1", "closing_pull"),
        ("milestone", "run: ./open-next-milestone", None),
        ("[issues]", "run: gh issue comment $NUMBER --body 'No milestone yet'", None),
        ("[", "uses: someone/action-milestone-comment@v2", None),
    ],
)
def test_a_workflow_that_tells_issues_of_a_release_is_recognised(events, step, announced):
    workflow = f"on: {events}\njobs:\n  tell:\n    steps:\n      - {step}\n"
    assert announces_releases([b"on: push", workflow.encode()]) == announced
