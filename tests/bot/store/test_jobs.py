from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.store import job_kinds, jobs
from bot.store.database import Database
from bot.store.jobs import Lane
from bot.store.repositories import delete_repository, ensure_repository


@pytest.fixture
def call(database):
    def call_(function, *arguments, **options):
        with database.writing() as connection:
            return function(connection, *arguments, **options)

    for name in ("acme/one", "acme/two"):
        call_(ensure_repository, name)
    return call_


def ask(call, *numbers, repository=1, lane=Lane.LIVE, prompted=False):
    call(jobs.request_jobs, [job_kinds.reconcile(repository, number, lane, prompted) for number in numbers])


def claim(call, lane=Lane.LIVE, lease=60, **options):
    return call(jobs.claim_job, lane, lease, **options)


def test_requests_for_one_issue_merge_into_the_most_urgent(call):
    ask(call, 7, 7, lane=Lane.BACKLOG)
    ask(call, 7, prompted=True)
    ask(call, 7, lane=Lane.BACKLOG)
    assert claim(call, Lane.BACKLOG) is None
    job = claim(call)
    assert (job.number, job.prompted) == (7, True)
    assert call(jobs.finish_job, job)
    assert call(jobs.waiting_jobs) == {}


def test_an_issue_asked_for_while_it_runs_waits_and_then_runs_again(call):
    ask(call, 7)
    job = claim(call)
    ask(call, 7)
    assert claim(call) is None
    assert call(jobs.finish_job, job)
    again = claim(call)
    assert (again.number, again.attempts) == (7, 1)


def test_an_expired_lease_passes_to_another_worker_and_the_first_can_do_nothing(call):
    ask(call, 7)
    first = claim(call, lease=-1)
    second = claim(call)
    assert second.attempts == 2
    assert not call(jobs.renew_lease, first, 60)
    assert not call(jobs.finish_job, first)
    assert not call(jobs.fail_job, first, "late", None)
    assert call(jobs.finish_job, second)


def test_a_renewed_lease_is_not_taken(call):
    ask(call, 7)
    assert call(jobs.renew_lease, claim(call, lease=-1), 60)
    assert claim(call) is None


def test_repositories_take_turns_however_much_one_has_waiting(call):
    ask(call, 1, 2, 3, 4)
    ask(call, 1, 2, repository=2)
    order = [0]
    while job := claim(call, after=order[-1]):
        order.append(job.repository_id)
    assert order[1:] == [1, 2, 1, 2, 1, 1]


def test_a_skipped_repository_is_left_for_others(call):
    ask(call, 1)
    assert claim(call, skipping=[1]) is None
    assert claim(call, skipping=[2]).number == 1


def test_a_failure_waits_and_a_deferral_costs_no_attempt(call):
    ask(call, 1, 2)
    call(jobs.fail_job, claim(call), "broken", 60)
    call(jobs.defer_job, claim(call), 0, "rate limit")
    assert claim(call).attempts == 1
    assert claim(call) is None
    assert call(jobs.waiting_jobs)[Lane.LIVE][0] == 2


def test_a_job_set_aside_keeps_its_error_until_it_is_asked_for_again(call):
    ask(call, 1)
    call(jobs.fail_job, claim(call), "broken", None)
    assert claim(call) is None
    assert call(jobs.waiting_jobs) == {}
    assert [job.error for job in call(jobs.troubled_jobs)] == ["broken"]
    ask(call, 1)
    assert claim(call).attempts == 1


def test_periodic_work_is_not_waiting_until_it_is_due_or_asked_for(call):
    call(jobs.schedule_job, job_kinds.DISCOVER, 60)
    call(jobs.schedule_job, job_kinds.DISCOVER, 60)
    assert call(jobs.waiting_jobs) == {}
    assert claim(call, Lane.UPKEEP) is None
    call(jobs.request_jobs, [job_kinds.DISCOVER])
    assert claim(call, Lane.UPKEEP).kind == "discover"


def test_a_deleted_repository_takes_its_jobs_with_it(call):
    ask(call, 1)
    call(delete_repository, 1)
    assert claim(call) is None


def test_racing_workers_never_get_the_same_job(call):
    ask(call, *range(60))

    def drain(_):
        return [job.number for job in iter(lambda: claim(call), None)]

    with ThreadPoolExecutor(4) as threads:
        assert sorted(number for taken in threads.map(drain, range(4)) for number in taken) == list(range(60))


def test_a_row_that_another_replica_has_locked_is_passed_over_without_waiting(postgres):
    database = Database(postgres.new_database())
    with database.writing() as connection:
        repository = ensure_repository(connection, "acme/one")
        jobs.request_jobs(connection, [job_kinds.reconcile(repository.id, number, Lane.LIVE) for number in (1, 2)])
    with database.writing() as one, database.writing() as other:
        assert {jobs.claim_job(each, Lane.LIVE, 60).number for each in (one, other)} == {1, 2}
    database.close()
