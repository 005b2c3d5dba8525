import pytest

from tests.faults.run import Run


@pytest.mark.timeout(400)
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
async def test_a_short_run_ends_with_everything_right(request, tmp_path, database):
    run = Run(tmp_path, seed=1, postgres=request.getfixturevalue("postgres") if database == "postgresql" else None)
    assert await run.play(deliveries=100) == []
    assert run.counts["comments due"] > 10
    assert run.counts["commands"] > 5
    assert all(
        run.counts[name]
        for name in (
            "release notices",
            "issues closed and reopened",
            "deliveries that failed",
            "GitHub: error",
            "GitHub: error_after",
        )
    )
