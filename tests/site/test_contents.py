"""Tests of the built site's HTML."""

import re

import pytest

import statlearn_ref
from derivations.library import load_theorems
from derivations.publish.search_index import MASK_END, MASK_START
from derivations.slips import get_slips

pytestmark = pytest.mark.xdist_group("site")


@pytest.fixture(scope="module")
def pages(site):
    return {
        path.parent.relative_to(site).as_posix(): path.read_text("utf-8") for path in site.rglob("index.html")
    }


def find_pages_with_anchor(pages, anchor):
    return [name for name, html in pages.items() for _ in range(html.count(f' id="{anchor}"'))]


def test_site_shows_each_theorem_once_with_all_steps(pages):
    for name, theorem in load_theorems().items():
        (page_name,) = find_pages_with_anchor(pages, name)
        assert page_name.startswith("chapters/")
        assert len(re.findall(rf'<li id="step-{name}-\d+"', pages[page_name])) == len(theorem.steps)


def test_site_shows_each_slip_once(pages):
    assert {name: find_pages_with_anchor(pages, name) for name in get_slips()} == {
        name: ["slips"] for name in get_slips()
    }


@pytest.mark.parametrize("page", ["results", "graph"])
def test_index_and_graph_link_to_every_theorem(pages, page):
    assert set(load_theorems()) <= set(re.findall(r'href="\.\./chapters/[a-z-]+/#([a-z0-9-]+)"', pages[page]))


def test_chapter_has_figure_answer_and_output(pages):
    chapters = {name: html for name, html in pages.items() if name.startswith("chapters/")}
    del chapters["chapters/lemmas"], chapters["chapters/all-functions"]  # The appendices.
    assert len(chapters) == 13
    for name, html in chapters.items():
        assert 'class="slider"' in html, name
        assert '<details class="answer">' in html, name
        assert 'class="output"' in html, name
        assert 'class="completion"' in html, name


@pytest.mark.parametrize(
    "anchor",
    [
        "5-nearest-neighbours",
        "6-classification-and-the-bayes-rule",
        "7-smoothing-splines",
        "8-additive-models",
        "9-bagging-and-forests",
        "10-boosting",
    ],
)
def test_renumbered_chapter_keeps_released_anchor(pages, anchor):
    assert sorted(name.split("/")[0] for name in find_pages_with_anchor(pages, anchor)) == [
        "chapters",
        "results",
    ]


def test_site_leaves_no_formula_masked(pages):
    assert [name for name, html in pages.items() if MASK_START in html or MASK_END in html] == []


def test_api_reference_lists_every_public_name(pages):
    assert [name for name in statlearn_ref.__all__ if f'id="statlearn_ref.{name}"' not in pages["api"]] == []
