"""The tables and command output in the docs are today's."""

import re
import runpy

import pytest

from helpers import ROOT

REMAKE = runpy.run_path(str(ROOT / "tools/remake.py"))


@pytest.mark.parametrize("page", REMAKE["pages"](), ids=lambda page: page.name)
def test_page_is_current_and_its_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert REMAKE["filled"](text) == text, "run: python tools/remake.py"
    assert [link for link in re.findall(r"\]\(([^)#:]+)[)#]", text) if not (page.parent / link).exists()] == []
