"""Each finding is defined once."""

import ast
from collections import Counter

from c7xsim.findings.finding import catalogue
from helpers import ROOT

SOURCES = sorted((ROOT / "sim/c7xsim").rglob("*.py"))


def test_no_id_is_defined_twice():
    counts = Counter(kind.id for kind in catalogue())
    assert "size-impossible" in counts
    assert [name for name, count in counts.items() if count > 1] == []


def test_no_finding_takes_an_id_that_is_written_where_it_is_raised():
    sites = []
    for path in SOURCES:
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "Finding":
                given = call.args[:1] + [keyword.value for keyword in call.keywords if keyword.arg == "id"]
                sites += [f"{path.name}:{call.lineno}" for value in given if isinstance(value, ast.Constant)]
    assert sites == []
