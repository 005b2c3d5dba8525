import pytest

from bot.github.client import GitHub, Installed
from bot.github.errors import GitHubError, NotFound, Refused
from bot.intake.issue_files import InputError
from bot.intake.issue_urls import fetch_issue
from rules.actions.actions import CloseAsDuplicate, CloseAsFixed, React, Reopen, SetType
from rules.issue import DeletedComment, Pull
from tests.support.reconciling import always_ours


async def test_an_issue_is_read_whole(client, github, remote, repository):
    canonical = remote.add_old_issue("First")
    issue = remote.add_old_issue("Title", "Body", author=None, comments=[("someone", "+1")] * 205)
    issue.comment("Beep", author="other[bot]").edit("Boop", by="mona")
    issue.label("bug", "stale", by="labeler[bot]")
    issue.unlabel("stale", by="mona")
    issue.link_pull(40, "merged", title="Mend it")
    issue.link_pull(41, "merged", github.add_repository("acme/fork"))
    issue.close(duplicate_of=canonical)
    read = await client.reads(repository).issue(issue.number)
    assert (read.id, read.author, read.state, read.state_reason) == (issue.id, None, "closed", "duplicate")
    assert [comment.id for comment in read.comments] == [comment.id for comment in issue.comments]
    assert (read.comments[-1].author, read.comments[-1].by_bot, read.comments[-1].editor) == (
        "other[bot]",
        True,
        "mona",
    )
    assert [(it.name, it.added, it.actor, it.by_bot) for it in read.label_changes] == [
        ("bug", True, "labeler[bot]", True),
        ("stale", False, "mona", False),
    ]
    assert read.created_at < read.label_changes[0].at <= read.updated_at
    assert read.closing_pulls == (Pull(number=40, state="merged", title="Mend it"),)
    assert (read.duplicate_of, read.state_changed_by) == (canonical.number, "maintainer")


async def test_what_people_and_the_bot_did_to_an_issue_is_read_back(client, remote, repository):
    issue, writes = remote.open_issue("Title"), client.writes(repository, always_ours)
    issue.assign("mona")
    issue.set_milestone("v1.3.0")
    issue.comment("Beep", author="tftriage[bot]").delete(by="mona")
    issue.comment("/triage").reactions.append(("mona", "heart"))
    for action in (
        React(issue.comments[0].id, "confused"),
        React(issue.comments[0].id),
        SetType("bug"),
        CloseAsFixed(),
    ):
        await writes.perform(1, action)
    read = await client.reads(repository).issue(1)
    assert (read.assignees, read.milestone, read.type, read.type_removed) == (("mona",), "v1.3.0", "Bug", False)
    assert (read.state, read.state_reason, read.state_changed_by) == ("closed", "completed", "tftriage[bot]")
    assert read.deleted_comments == (DeletedComment(author="tftriage[bot]", actor="mona"),)
    assert read.comments[0].our_reactions == ("+1", "confused")
    issue.set_type(None)
    read = await client.reads(repository).issue(1)
    assert (read.type, read.type_removed) == (None, True)


async def test_a_type_that_github_silently_drops_is_a_refusal(client, github, remote, repository):
    remote.roles[github.bot_login] = "triage"
    with pytest.raises(Refused, match="push access"):
        await client.writes(repository, always_ours).perform(remote.open_issue("Title").number, SetType("Bug"))


async def test_duplicate_marks_count_one_way_within_the_repository_until_undone(client, github, remote, repository):
    async def marks():
        return [(await client.reads(repository).issue(number)).duplicate_of for number in (1, 2)]

    canonical, issue = remote.open_issue("First"), remote.open_issue("Second")
    issue.mark_duplicate(canonical)
    assert await marks() == [None, 1]
    issue.mark_duplicate(canonical, marked=False)
    issue.mark_duplicate(github.add_repository("acme/other").open_issue("Foreign"))
    assert await marks() == [None, None]


async def test_a_name_that_has_passed_to_another_repository_is_refused(client, github, remote, repository):
    remote.rename("acme/sky")
    github.add_repository("acme/cloud").open_issue("Someone else's")
    with pytest.raises(NotFound, match="another repository"):
        await client.reads(repository).issue(1)


async def test_roles(client, github, remote, repository):
    remote.roles = {"tina": "triage", "mona": "maintain", "cus": "custom reader"}
    reads = client.reads(repository)
    logins = ("tina", "mona", "cus", "stranger", "ghost")
    assert [(await reads.role(login)).can_triage for login in logins] == [True, True, False, False, False]
    github.faults.add("error", path="/permission", times=None)
    with pytest.raises(GitHubError):
        await reads.role("tina")


async def test_reacting_closing_and_reopening(client, remote, repository):
    canonical, issue = remote.open_issue("First"), remote.open_issue("Second")
    writes = client.writes(repository, always_ours)
    await writes.perform(issue.number, React(issue.comment("/duplicate #1").id))
    await writes.perform(issue.number, CloseAsDuplicate(canonical.number, canonical.id))
    assert (issue.comments[0].reactions, issue.duplicate_of) == ([("tftriage[bot]", "+1")], canonical)
    await writes.perform(issue.number, Reopen())
    assert issue.state == "open"


async def test_only_served_owners_installations_are_listed(client, github, remote):
    github.add_repository("acme/not-installed", installed=False)
    github.add_repository("stranger/theirs")
    assert await client.installed_repositories() == [Installed(remote.name, remote.id, remote.installation_id)]
    with pytest.raises(NotFound):
        await client.find_repository("acme/not-installed")


async def test_failed_deliveries_are_those_that_never_got_through(client, github):
    old, mended, hopeless, first, second = (github.hooks.sign("ping", {}) for _ in range(5))
    github.advance(-4 * 86400)
    github.hooks.record(old, 500)
    github.advance(4 * 86400)
    for delivery, status in [(first, 0), (mended, 503), *[(hopeless, 400)] * 120, (mended, 202), (second, 503)]:
        github.hooks.record(delivery, status)
    failed = await client.failed_deliveries()
    assert [each.guid for each in failed] == [first.guid, second.guid]
    await client.redeliver(failed[0].id)
    assert github.hooks.outbox == [first]


@pytest.mark.parametrize("who", ["app", "app elsewhere", "token", "nobody"])
def test_an_issue_is_fetched_by_its_url(github, who):
    remote = github.add_repository("acme/cloud", installed=who != "app elsewhere")
    remote.add_old_issue("Title", comments=[("someone", "+1")] * 101)
    remote.open_issue("A pull request", pull_request=True)
    environment = github.environment(who.startswith("app"), **({"github_token": None} if who == "nobody" else {}))
    url = f"{github.web_url}/acme/cloud/issues/1"
    issue = fetch_issue(environment, url, "acme/cloud", 1)
    assert (issue.title, len(issue.comments)) == ("Title", 101)
    for number, reason in ((2, "is a pull request"), (3, "404")):
        with pytest.raises(InputError, match=reason):
            fetch_issue(environment, url, "acme/cloud", number)


def test_a_url_of_another_host_is_refused(github):
    with pytest.raises(InputError, match="TFTRIAGE_GITHUB_API_URL"):
        fetch_issue(github.environment(), "https://example.invalid/acme/cloud/issues/1", "acme/cloud", 1)
    assert not github.requests


async def test_a_plain_token_knows_its_own_name(github):
    async with GitHub(github.environment(app=False)) as client:
        assert await client.login() == github.token_login


async def test_a_pull_request_that_we_may_not_read_is_left_out(client, remote, repository):
    remote.private = True
    remote.open_issue("Title").link_pull(2)
    assert (await client.reads(repository).issue(1)).closing_pulls == ()
