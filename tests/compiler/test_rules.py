"""Every limit of every operator rule, from both sides. The table is in rule_cases.py."""

from collections import Counter

import pytest

from c7xsim.compiler.rules import RULES
from c7xsim.compiler.rules.rule import EVERY_OPERATOR, releases_in
from c7xsim.diagnostics.field_reports import REPORTS
from c7xsim.findings.finding import catalogue
from c7xsim.graph.operators import OPERATORS
from c7xsim.targets.releases import RELEASES, parse_sdk
from c7xsim.targets.schema import SPECS, Firmware
from rule_cases import CASES
from rule_forms import failed_by_release, op

FLAGS = set(Firmware.__struct_fields__)
TIMING_CONSTANTS = {key.removeprefix("timing.") for key in SPECS if key.startswith("timing.")}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.rule)
def test_a_limit_holds_on_its_releases_and_no_further(case):
    expected = {}
    for outcome in ("refused", "slow", "unsafe"):
        expected |= {release: {outcome} for release in releases_in(getattr(case, outcome))}
    found = {}
    for release, checks in failed_by_release(case.past, RELEASES).items():
        for check in checks:
            if check.rule.id == case.rule:
                found.setdefault(release, set()).add(type(check.limit).__name__.lower())
    assert found == expected

    for release, checks in failed_by_release(case.within, expected).items():
        # A rule that overrides the others would hide this one.
        hits = [check.rule.id for check in checks if check.rule.id == case.rule or check.rule.overrides]
        assert hits == [], f"on {release}"


def test_every_limit_has_a_case():
    covered = set()
    for case in CASES:
        for checks in failed_by_release(case.past, RELEASES).values():
            covered.update(check.limit for check in checks if check.rule.id == case.rule)
    lacking = [(rule.id, limit.sentence) for rule in RULES for limit in rule.limits if limit not in covered]
    assert lacking == []


def test_every_firmware_flag_lifts_a_limit():
    assert {limit.lacks for rule in RULES for limit in rule.limits} == {"", *FLAGS}


def test_no_id_is_shared_by_rules_reports_and_other_findings():
    counts = Counter(entry.id for entry in (*RULES, *REPORTS, *catalogue()))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_a_rule_names_only_what_exists(rule):
    for limit in rule.limits:
        assert set(rule.ops_of(limit)) <= {*OPERATORS, EVERY_OPERATOR}
        assert {limit.lacks, limit.has} <= {"", *FLAGS}
        assert getattr(limit, "slowdown", "") in {"", *TIMING_CONSTANTS}
        assert limit.sentence.endswith(".") and limit.source


@pytest.mark.parametrize(
    ("spans", "releases"),
    [("9.1", "9.1"), ("8.6-9.1", "8.6 9.0 9.1"), ("-8.1 11.1-", "8.0 8.1 11.1 11.2"), ("", "")],
)
def test_spans_of_releases(spans, releases):
    assert list(map(str, releases_in(spans))) == releases.split()


@pytest.mark.parametrize(
    ("sdk", "rule"),
    [
        ("11_02_00_06", "operator-too-new"),
        ("11_02_04_00", "operator-too-new"),
        ("11.2.1", "operator-from-patch"),
        ("11_02_17_00", "operator-from-patch"),
    ],
)
def test_the_first_patch_lacks_the_operators_of_the_next(sdk, rule):
    (checks,) = failed_by_release(op("Ceil"), [parse_sdk(sdk)]).values()
    assert [check.rule.id for check in checks] == [rule]
