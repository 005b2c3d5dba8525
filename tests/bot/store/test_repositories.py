from concurrent.futures import ThreadPoolExecutor

from bot.store.repositories import (
    all_repositories,
    delete_repository,
    ensure_repository,
    find_repository,
    get_repository,
    next_revision,
    update_repository,
)


def test_a_name_in_any_case_is_one_repository_and_takes_githubs_spelling(database):
    with database.writing() as connection:
        first = ensure_repository(connection, "acme/cloud")
        second = ensure_repository(connection, "Acme/Cloud", 2**40, 9)
        assert (second.id, second.name, second.github_id, second.installation_id) == (first.id, "Acme/Cloud", 2**40, 9)
        assert ensure_repository(connection, "ACME/CLOUD") == second


def test_a_rename_keeps_the_repository(database):
    with database.writing() as connection:
        before = ensure_repository(connection, "acme/old", 5)
        assert ensure_repository(connection, "other/new", 5).id == before.id
        assert find_repository(connection, "acme/old") is None


def test_a_name_that_passes_to_another_repository_does_not_bring_the_issues_along(database):
    with database.writing() as connection:
        old = ensure_repository(connection, "acme/cloud", 5)
        new = ensure_repository(connection, "acme/cloud", 6)
        assert new.id != old.id
        assert find_repository(connection, "acme/cloud") == new
        assert ensure_repository(connection, "acme/legacy", 5).id == old.id


def test_a_repository_that_gets_its_name_back_is_found_by_it(database):
    with database.writing() as connection:
        first = ensure_repository(connection, "acme/cloud", 5)
        ensure_repository(connection, "acme/cloud", 6)
        ensure_repository(connection, "acme/cloud", 5)
        assert find_repository(connection, "acme/cloud") == first


def test_a_deleted_repositorys_id_is_not_used_again(database):
    with database.writing() as connection:
        first = ensure_repository(connection, "acme/cloud")
        delete_repository(connection, first.id)
        assert ensure_repository(connection, "acme/cloud").id != first.id


def test_times_and_labels_come_back_as_they_were_stored(database):
    with database.writing() as connection:
        repository = ensure_repository(connection, "acme/cloud")
        update_repository(connection, repository.id, pushed_at=1798887174.123456, labels=("bug", "🐛"))
        stored = get_repository(connection, repository.id)
    assert (stored.pushed_at, stored.labels) == (1798887174.123456, ("bug", "🐛"))


def test_racing_writers_make_one_repository_and_distinct_revisions(database):
    def write(_):
        with database.writing() as connection:
            return next_revision(connection, ensure_repository(connection, "acme/cloud", 5).id)

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(write, range(20))) == list(range(1, 21))
    with database.reading() as connection:
        assert len(all_repositories(connection)) == 1
