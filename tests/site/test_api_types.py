"""The API reference must show a specific type for each parameter, return value and attribute."""

import re
from pathlib import Path

import griffe

import statlearn_ref


def iter_annotations(entry):
    """Yield the name and annotation of everything that the reference shows for `entry`."""
    if entry.is_function:
        parameters = [parameter for parameter in entry.parameters if parameter.name != "self"]
        yield from ((f"{entry.path}({parameter.name})", parameter.annotation) for parameter in parameters)
        yield entry.path, entry.returns
    elif entry.is_class:
        sections = entry.docstring.parse("google", warnings=False)
        for section in sections:
            if section.kind is griffe.DocstringSectionKind.attributes:
                yield from ((f"{entry.path}.{item.name}", item.annotation) for item in section.value)
        for name, member in entry.all_members.items():
            if name == "__init__" or (not name.startswith("_") and member.docstring):
                yield from iter_annotations(member)
    else:
        yield entry.path, entry.annotation


def test_api_reference_has_no_missing_or_any_type():
    package = griffe.load("statlearn_ref", search_paths=[Path(__file__).parents[2]], allow_inspection=False)
    annotations = dict(pair for name in statlearn_ref.__all__ for pair in iter_annotations(package[name]))
    assert str(annotations["statlearn_ref.LinearRegression.coef_"]) == "Floats"
    assert [name for name, a in annotations.items() if a is None or re.search(r"\bAny\b", str(a))] == []
