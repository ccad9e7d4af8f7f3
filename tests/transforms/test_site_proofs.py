"""Every sound rewrite passes the proof of a site by itself."""

import pytest

from c7xsim.fixing.proving.inputs import NormalStream
from c7xsim.fixing.proving.sites import compare_site
from c7xsim.transforms.catalogue import rewrite_named
from rewrite_cases import CASES
from rewriting import context_of, read


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_site_of_every_case_passes_alone(case):
    context = context_of(read(case.proto))
    for site in rewrite_named(case.rewrite).sites(context):
        if site.name:
            assert compare_site(context, site, NormalStream()).fault == ""
