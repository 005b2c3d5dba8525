from datetime import UTC, datetime

from rules.releases import Release, Releases


def releases(**days):
    made = (name[1:].replace("_", ".").replace(".rc", "-rc") for name in days)
    return Releases(
        Release(version, f"v{version}", version, datetime(2024, 1, day, tzinfo=UTC))
        for version, day in zip(made, days.values(), strict=True)
    )


def test_release_candidates_are_ordered_by_number_and_before_their_release():
    known = releases(v3_0_1=1, v3_0_1_rc10=1, v3_0_1_rc9=1, v2_10_0=1, v2_9_0=1)
    assert [release.version for release in known.after("2.9")] == ["2.10.0", "3.0.1-rc9", "3.0.1-rc10", "3.0.1"]


def test_a_version_is_found_however_it_is_typed():
    known = releases(v3_20_0=1, v3_0_2_rc01=1)
    assert known.find("v3.20").version == "3.20.0"
    assert known.find("3.0.2-RC1").version == "3.0.2-rc01"
    assert known.find("latest") is None


def test_the_newest_at_a_date_is_not_an_old_majors_late_patch():
    known = releases(v3_0_0=1, v4_0_0=5, v3_0_1=8, v4_1_0=20)
    assert known.newest_at(datetime(2024, 1, 10, tzinfo=UTC)).version == "4.0.0"
