import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import json
from msgspec.structs import replace

from rules.issue import Issue
from rules.label import Label
from rules.queries.catalog import Answer, Catalog
from rules.queries.listing import Listing, listing_of
from rules.queries.parser import QueryError, parse_query, rewritten, term_for
from rules.queries.qualifiers import QUALIFIERS
from rules.reading.report import Report
from rules.triage import Triage

LISTINGS = [
    Listing(
        number=1,
        title="Disk crash",
        is_open=True,
        created="2024-01-31",
        reactions=3,
        labels=("crash", "service/compute", "v/3.x (legacy)"),
        missing_labels=("panic/compute.flattenDisk",),
        resources=("acme_disk",),
        provider_version="3.9.0",
        terraform_version="1.5.7",
        panic="compute.flattenDisk",
        type="Bug",
        assignees=("mona", "hubot"),
        fixed_by=57,
        verdict="fixed",
        fixed_in="4.0.0",
        text="disk crash on every refresh runtime error: index out of range [-1]",
    ),
    Listing(
        number=2,
        title="Same",
        is_open=False,
        created="2024-02-01",
        reactions=9,
        labels=("Crash", "service/compute", "waiting-response"),
        resources=("acme_disk_snapshot",),
        provider_version="3.100.1",
        verdict="possibly_fixed",
        duplicate_of=1,
        comments=2,
        suspect_commits=("1234567" + "a" * 33,),
        text='same refresh crash error: creating disk (name: "a"): unexpected state: failed at https://x.test/a',
    ),
    Listing(
        number=3,
        title="Wish",
        is_open=True,
        created="2025-06-01",
        provider_version="4.0.0",
        pending_prs=(50,),
        suspects=(41,),
        fingerprints=("acme_net.rule.ports: null to empty",),
        text="wish index of a range out of runtime error: nil",
    ),
    Listing(number=4, title="Dns", is_open=True, created="2025-06-02", missing_labels=("service/dns",)),
]
SAVED = {
    "hot": "label:crash sort:reactions",
    "broken": "lable:x",
    "loop": "saved:loop",
    "counts": "is:open group:service",
    "titled": "same in:title",
    "worded": "refresh",
}


def catalog():
    made = Catalog()
    for listing in LISTINGS:
        made.put(listing.number, listing)
    return made


def numbers(text, within=None):
    return [issue.number for issue in (within or catalog()).answer(parse_query(text, SAVED)).issues]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [4, 3, 2, 1]),
        ("label:crash service:compute is:open provider:<4.0 verdict:fixed -label:waiting-response sort:reactions", [1]),
        ("LABEL:CRASH", [2, 1]),
        ('label:"v/3.x (legacy)"', [1]),
        ("label:“v/3.x (legacy)”,service/dns", [4, 1]),
        ("label:panic/compute.*", [1]),
        ("label:cras?", []),
        ("-label:crash,service/dns", [3]),
        ("no:service", [3]),
        ("-no:service is:issue state:open", [4, 1]),
        ("service:service/dns", [4]),
        ("resource:disk", [1]),
        ("resource:acme_disk*", [2, 1]),
        ("provider:>3.10", [3, 2]),
        ("provider:3.x", [2, 1]),
        ("provider:3.100", [2]),
        ("provider:<=3", [2, 1]),
        ("provider:>3.x", [3]),
        ("provider:v3.9.0..3.100", [1]),
        ("provider:3.10..*", [3, 2]),
        ("terraform:>=1.5", [1]),
        ("verdict:possibly-fixed", [2]),
        ("fixed-in:4.0.0", [1]),
        ("is:duplicate", [2]),
        ("duplicate-of:#1", [2]),
        ("has:pr", [3]),
        ("created:2024-01", [1]),
        ("created:>2024-01-31 created:<2025", [2]),
        ("created:2024..2025-06-01", [3, 2, 1]),
        ("reactions:>=4", [2]),
        ("Crash AND refresh", [2, 1]),
        ('"refresh  crash"', [2]),
        ("crash -every", [2]),
        ("sort:reactions", [2, 1, 4, 3]),
        ("sort:created-asc", [1, 2, 3, 4]),
        ("sort:provider", [3, 2, 1, 4]),
        ("saved:hot is:closed", [2]),
        ("'; DROP TABLE issues; --", []),
        # Pasted messages
        ("panic: runtime error: index out of range", [1]),
        ('"panic: runtime error: index out of range"', [1]),
        ("is:open panic: runtime error: index out of range [-1] [recovered] sort:reactions", [1]),
        ("panic: runtime error: index out of range is:closed", []),
        ("panic: runtime error: nil", []),
        ("runtime error: index out of range", [1]),
        ("-panic: runtime error: index out of range", [4, 3, 2]),
        ('│ Error: creating Disk (Name: "a"): │ unexpected state: Failed', [2]),
        ("panic: runtime error: index out of range [-1] [signal SIGSEGV: x] goroutine 7 [running]:", [1]),
        ("panic:runtime error: index out of range", [1]),
        ('panic:"index out of range" is:open', [1]),
        ("https://x.test/a", [2]),
        ("refresh(...), crash?", [2, 1]),
        ('"refresh,"', []),
        ("#3", [3]),
        ('"error:"', [3, 2, 1]),
        ('"panic:"', []),
        ("resource:module.m.data.acme_disk.main", [1]),
        ("refres* `crash`", [2, 1]),
        # Unknown and zero are no value
        ("no:verdict", [4, 3]),
        ("has:verdict", [2, 1]),
        ("verdict:unknown", [4, 3]),
        ("no:reactions", [4, 3]),
        ("has:comments", [2]),
        ("comments:0", [4, 3, 1]),
        # Ranges, as Terraform writes them
        ("provider:>=3.10,<4.0", [2]),
        ("provider:<4.0,>=3.10", [2]),
        ("provider:>=3.10, <4.0 crash", [2]),
        ("provider:>= 3.10, < 4.0", [2]),
        ('provider:">= 3.10, < 4.0"', [2]),
        ("provider:>=3.10 <4.0", [2]),
        ("provider:3.9,3.100", [2, 1]),
        ("provider:<3.10,>=4.0", [3, 1]),
        ("provider:<4.0,>=4.0", [3, 2, 1]),
        ("provider:>=3.0,<3.10,>=4.0,<5", [3, 1]),
        ("provider:~>3.10", [2]),
        ("provider:~> 3.9.0", [1]),
        ("provider:~>3", [2, 1]),
        ("provider:>=3.0,!=3.9.0", [3, 2]),
        ("provider:!=3.100", [3, 1]),
        ("provider:=3.100", []),
        ("created:>=2024-02,<2025", [2]),
        ("reactions:>0,<5", [1]),
        # Titles
        ("title:crash", [1]),
        ("title:wish,dns", [4, 3]),
        ('-title:"disk crash"', [4, 3, 2]),
        ("crash in:title", [1]),
        ("same in:body", []),
        ("crash in:title,body", [2, 1]),
        ("saved:titled refresh", [2]),
        ("saved:worded disk in:title", [1]),
        # As on GitHub, and in a shell
        ("type:issue is:issue sort:reactions-+1-desc", [2, 1, 4, 3]),
        ("type:bug assignee:@Mona", [1]),
        ("no:assignee no:type", [4, 3, 2]),
        ("label:'v/3.x (legacy)'", [1]),
        ("'refresh crash'", [2]),
        ("crash -'every refresh'", [2]),
        ("'panic: runtime error: index out of range'", [1]),
        ("label:crash and is:open", [1]),
        ("is:crash", [2, 1]),
        ("panic:flattenDisk", [1]),
        ("fixed-by:#57", [1]),
        ("has:suspect", [3, 2]),
        ("suspect:1234567", [2]),
        ("suspect:41", [3]),
        ("suspect:!=41", [2]),
        ("suspect:>=50,<60", []),
        ('fingerprint:"*: null to empty"', [3]),
        ("fingerprint:acme_net.rule.ports fingerprint:acme_net fingerprint:rule.ports", [3]),
    ],
)
def test_query(text, expected):
    assert numbers(text) == expected


def test_groups_count_the_matching_issues_largest_first():
    assert catalog().answer(parse_query("group:service")).groups == [("compute", 2), ("dns", 1), (None, 1)]
    assert catalog().answer(parse_query("group:state")).groups == [("open", 3), ("closed", 1)]
    assert catalog().answer(parse_query("group:fixed-in")).groups == [("4.0.0", 1), (None, 3)]
    assert catalog().answer(parse_query("group:provider is:closed")).groups == [("3.100.1", 1)]


@pytest.mark.parametrize("name", QUALIFIERS)
@pytest.mark.parametrize("base", ["", "saved:counts", "group:label error: index"])
def test_each_group_leads_to_its_own_issues(name, base):
    within = catalog()
    odd = {"provider_version": "3.100", "labels": ('a "b", c',), "panic": "x.(*T).Read.func1", "panic_scope": "dns"}
    within.put(5, Listing(number=5, title="", is_open=True, text="index", **odd))
    grouped = rewritten(base, "group", name, SAVED)
    groups = within.answer(parse_query(grouped, SAVED)).groups
    assert groups
    for value, count in groups:
        clicked = f"{rewritten(grouped, 'group', None, SAVED)} {term_for(QUALIFIERS[name], value)}"
        answer = within.answer(parse_query(clicked, SAVED))
        assert (answer.grouped_by, len(answer.issues)) == (None, count), clicked


@pytest.mark.parametrize(
    ("text", "corrected"),
    [
        ("is:open service:comptue", "is:open service:compute"),
        ("-label:waiting,crash", "-label:waiting-response,crash"),
        ("label:dns", "label:service/dns"),
        ("label:legacy", 'label:"v/3.x (legacy)"'),
        ("resource:disk_snapshto", "resource:disk_snapshot"),
        ("assignee:mnoa", "assignee:mona"),
        ("service:quantum", None),
    ],
)
def test_a_name_that_no_issue_has_gets_the_nearest_that_exists(text, corrected):
    [note] = catalog().answer(parse_query(text)).notes
    assert (note.corrected, "Did you mean" in note.message) == (corrected, bool(corrected))


@pytest.mark.parametrize(
    ("text", "corrected"),
    [
        ("panic: runtime error: index out of range [3] is:open", '"panic: runtime error: index out of range" is:open'),
        ("is:open panic: runtime error: index lable:bug", 'is:open "panic: runtime error: index"'),
        ('Error: creating Disk (Name: "b"): unexpected state', '"creating disk (name:"'),
        ("v3.9.0 crash", "provider:v3.9.0 crash"),
        ("panic: runtime error: slice bounds", None),
        ("disk*crash", None),
    ],
)
def test_text_that_no_issue_has_is_named_with_the_start_of_it_that_one_has(text, corrected):
    [note] = catalog().answer(parse_query(text)).notes
    assert note.message.startswith("No issue has the text")
    assert note.corrected == corrected
    assert not corrected or numbers(corrected)


@pytest.mark.parametrize("text", ["service:dns is:closed", "wish is:closed", "wish -quantum is:closed"])
def test_what_exists_gets_no_note_though_nothing_matches(text):
    assert catalog().answer(parse_query(text)) == Answer([])


def test_another_order_keeps_a_message_apart_from_the_words_after_it():
    text = "runtime error: index sort:number disk"
    assert numbers(rewritten(text, "sort", "reactions", SAVED)) == numbers(text) == [1]


def test_is_crash_follows_the_label_and_needs_none():
    within = catalog()
    within.put(1, replace(LISTINGS[0], labels=(), declined_labels=("crash",)))
    assert numbers("is:crash", within) == numbers("label:crash", within) == [2]
    within.put(3, replace(LISTINGS[2], crashes=True, labels=("kind/panic",)))
    assert numbers("is:crash", within) == [3, 2]


def test_a_change_shows_in_a_qualifier_that_was_already_indexed():
    within = catalog()
    assert numbers("label:crash", within) == [2, 1]
    within.put(2, None)
    within.put(1, replace(LISTINGS[0], labels=()))
    within.put(3, replace(LISTINGS[2], labels=("crash",)))
    assert numbers("label:crash", within) == [3]


@pytest.mark.parametrize(
    ("text", "position", "advice"),
    [
        ("is:open lable:crash", 8, "Did you mean `label:`?"),
        ("verdict:fixed,presnt", 14, "Did you mean `present`?"),
        ("sort:reaction", 5, "Did you mean `reactions`?"),
        ("group:servce", 6, "Did you mean `service`?"),
        ("label: crash", 6, "needs a value"),
        ("label:a, b", 8, "space after the comma"),
        ('label:"v/3.x', 6, "never closed"),
        ("provider:<four", 9, "Write a version"),
        ("created:2024-02-30", 8, "Write a date"),
        ("created:2024-00", 8, "Write a date"),
        ("label:a OR label:b", 8, "no operators"),
        ("-sort:reactions", 0, "one plain value"),
        ("saved:broken", 0, "`broken` is broken"),
        ("saved:loop", 0, "cannot use another"),
        ("label:a or label:b", 8, "no operators"),
        ("not label:b", 0, "no operators"),
        ("!label:b", 0, "no operators"),
        ("label=bug", 0, "Did you mean `label:bug`?"),
        ("lable: bug", 0, "Did you mean `label:`?"),
        ("verdict:unfixed", 8, "Did you mean `present`?"),
        ("is:unclosed", 3, "Use one of"),
        ("is:dup", 3, "Did you mean `duplicate`?"),
        ("is:opne", 3, "Did you mean `open`?"),
        ("error:x", 0, "Put text in double quotes"),
        ("repo:a/b", 0, "only in GitHub's own search"),
        ("terraform_version:1", 0, "Did you mean `terraform:`?"),
        ("is:fixed", 3, "Did you mean `verdict:fixed`?"),
        ("provider:4.0..3.0", 9, "lower end first"),
        ('label:""', 6, "needs a value"),
        ("order:created", 0, "Did you mean `sort:`?"),
        ("group:status", 6, "Did you mean `state`?"),
        ("in:comments", 3, "Use one of `title`, `body`"),
        ("created:~>2024", 8, "Write a date"),
        ("x" * 1001, 1000, "at most 1000"),
    ],
)
def test_a_bad_query_gets_its_position_and_advice(text, position, advice):
    with pytest.raises(QueryError) as raised:
        numbers(text)
    assert raised.value.position == position
    assert advice in raised.value.message


@pytest.mark.parametrize("qualifier", QUALIFIERS.values(), ids=lambda each: each.name)
def test_each_example_parses(qualifier):
    assert parse_query(f"{qualifier.name}:{qualifier.example}").filters[0].qualifier is qualifier


@given(
    st.lists(
        st.sampled_from(
            [*(f"{name}:" for name in QUALIFIERS), *"-\", *.<>=x104[\\²~!:'", "..", "title:", "sort:", "no:"]
        )
    )
)
def test_any_text_is_answered_or_refused_with_a_position(pieces):
    text = "".join(pieces)
    try:
        assert set(numbers(text)) <= {1, 2, 3, 4}
    except QueryError as error:
        assert 0 <= error.position <= len(text)


def test_a_derived_label_is_missing_unless_it_is_there_or_a_person_took_it_off():
    triage = Triage(report=Report(), labels=tuple(Label(name=name, why="") for name in ("bug", "crash", "v/1.x")))
    listing = listing_of(Issue(number=1, title="t", labels=("Bug",)), triage, declined_labels=["crash"])
    assert listing.missing_labels == ("v/1.x",)


def test_a_listing_of_the_first_database_revision_opens():
    stored = b"""{"number":7,"title":"Boom","is_open":true,"created":"2025-01-02","provider_version":"1.0.0",
        "panic":"compute.read","verdict":"fixed","fixed_in":"1.2.0","suspects":[4],
        "text":"boom compute.read nil map"}"""
    within = Catalog()
    within.put(7, json.decode(stored, type=Listing))
    assert numbers("is:crash panic:compute.read suspect:4 first-seen:1.0.0 no:type panic: nil map", within) == [7]


def test_a_long_story_leaves_room_for_the_error():
    triage = Triage(report=Report(prose="and then " * 500, errors=("Error: quota exceeded",)))
    assert "quota exceeded" in listing_of(Issue(number=1, title="t"), triage).text
