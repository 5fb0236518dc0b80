"""`statlearn_ref` holds every law, at every magnitude tried."""

import pytest

from derivations.laws.api import check, get_profile_settings
from derivations.laws.catalogue import ENTRIES, get_kind_laws
from derivations.laws.report import format_failure
from tests.derivations.laws.reference import REFERENCE

CASES = [
    pytest.param(law.id, factory, kind, id=f"{getattr(factory, '__name__', kind)}-{law.id}")
    for kind, factory in REFERENCE
    for law in get_kind_laws(kind)
]


@pytest.mark.parametrize(("law", "factory", "kind"), CASES)
def test_reference_satisfies_law(law, factory, kind):
    verdict = check(law, factory, kind, get_profile_settings())
    assert verdict.status == "held", format_failure(verdict, kind, None) if verdict.problem else verdict.cause
    assert not verdict.notes


def test_reference_cases_cover_every_law():
    assert {case.values[0] for case in CASES} == {entry.id for entry in ENTRIES}
