"""Errors in YAML name their line and their cause."""

from pathlib import Path

import pytest

from c7xsim.base.errors import InputError
from c7xsim.base.files import parse_yaml


@pytest.mark.parametrize(
    "text",
    ["networks:\n  - model: a\n\tfps: 30\n    core: 0\n", "a:\n  b:\n\tc: 1\n\n    d: 2\n"],
)
def test_a_tab_that_breaks_the_indent_is_named_on_its_own_line(text):
    with pytest.raises(InputError, match=r"w\.yaml, line 3: .* a tab"):
        parse_yaml(text, Path("w.yaml"))


def test_a_harmless_tab_is_not_blamed_for_another_fault():
    with pytest.raises(InputError, match="line 5: not valid YAML: mapping values"):
        parse_yaml("a:\n\tb: 1\nc: 2\nd: 3\ne: f: g\n", Path("w.yaml"))
