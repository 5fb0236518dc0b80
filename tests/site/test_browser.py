"""Tests of every page in Chromium, at desktop and phone widths."""

import gzip
import json
import re
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote, urldefrag

import pytest
from playwright.sync_api import expect

from derivations.library import load_theorems

pytestmark = pytest.mark.xdist_group("site")

DOCS = Path(__file__).parents[2] / "docs"
SOURCES = sorted([*DOCS.glob("*.md"), *DOCS.glob("chapters/*.md"), *DOCS.glob("labs/*.md")])
PAGES = [f"{path.relative_to(DOCS).with_suffix('').as_posix()}/".removeprefix("index/") for path in SOURCES]
CHAPTERS = [name for name in PAGES if name.startswith("chapters/")]
WIDTHS = (1280, 390)
TIMEOUT_MS = 120_000

PROSE_SCRIPT = """() => {
    const article = document.querySelector("article").cloneNode(true);
    article.querySelectorAll("pre, code, .katex-mathml, .report, [hidden]").forEach(node => node.remove());
    return article.textContent;
}"""
IDS_SCRIPT = "[...document.querySelectorAll('[id]')].map(element => element.id)"
LINKS_SCRIPT = (
    "[...document.querySelectorAll('a[href]')].map(a => new URL(a.getAttribute('href'), location).href)"
)
# The theme clips the body, so content that is too wide shows up only in the article.
OVERFLOW_SCRIPT = """async () => {
    const parts = [document.documentElement, document.querySelector("article")];
    const widest = () => Math.max(...parts.map(part => part.scrollWidth));
    widest();  // Forces layout, which requests the fonts.
    await document.fonts.ready;
    return widest() - innerWidth;
}"""
FIGURE_STATE_SCRIPT = """figure => [
    [...figure.querySelectorAll("[data-frame]")]
        .filter(group => getComputedStyle(group).display != "none").map(group => group.innerHTML).join(),
    figure.querySelector("output").textContent,
]"""


def visit_page(page, url):
    """Load `url`, open every <details>, move each slider by keyboard, and return what was recorded."""
    visit = SimpleNamespace(requests=set(), errors=[], overflow={}, figures={})
    listeners = {
        "request": lambda request: visit.requests.add(request.url),
        "response": lambda response: response.status < 400 or visit.errors.append(response.url),
        "console": lambda message: message.type != "error" or visit.errors.append(message.text),
        "pageerror": lambda error: visit.errors.append(str(error)),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    page.goto(url)
    page.evaluate("document.querySelectorAll('article details').forEach(element => element.open = true)")
    # Begin at the width that the last page ended with, to save laying this one out again.
    for width in sorted(WIDTHS, key=lambda width: width != page.viewport_size["width"]):
        page.set_viewport_size({"width": width, "height": 800})
        visit.overflow[width] = page.evaluate(OVERFLOW_SCRIPT)
    visit.prose, visit.ids, visit.links = map(page.evaluate, (PROSE_SCRIPT, IDS_SCRIPT, LINKS_SCRIPT))
    for figure in page.query_selector_all("figure.slider"):
        states = []
        figure.query_selector("input").focus()
        for key in ("Home", "ArrowRight", "End"):
            page.keyboard.press(key)
            states.append(figure.evaluate(FIGURE_STATE_SCRIPT))
        visit.figures[figure.get_attribute("id")] = SimpleNamespace(
            states=states,
            caption=figure.query_selector("figcaption").text_content(),
            alt=figure.query_selector("[role=img]").get_attribute("aria-label"),
        )
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    return visit


@pytest.fixture(scope="module")
def visits(open_page, site, base_url):
    # Indexing the whole book anew on each page would double the time. The test of search uses the real index.
    index = json.loads((site / "search" / "search_index.json").read_text("utf-8"))
    # With motion, a page would be measured while its parts were still sliding to a new width.
    with open_page(viewport={"width": WIDTHS[0], "height": 800}, reduced_motion="reduce") as page:
        page.set_default_timeout(TIMEOUT_MS)
        page.route(
            "**/search_index.json", lambda route: route.fulfill(json=index | {"docs": index["docs"][:1]})
        )
        return {name: visit_page(page, base_url + name) for name in PAGES}


@pytest.mark.parametrize("name", PAGES)
def test_page_loads_without_errors_external_requests_or_overflow(visits, base_url, name):
    visit = visits[name]
    assert visit.errors == []
    assert [url for url in visit.requests if not url.startswith((base_url, "data:", "blob:"))] == []
    assert max(visit.overflow.values()) <= 0, visit.overflow


@pytest.mark.parametrize("name", PAGES)
def test_page_shows_no_raw_latex_or_markup(visits, name):
    assert (
        re.findall(
            r".{0,30}(?:\\[A-Za-z]+|\$(?!\d)|[_^]\{|\]\[|\*\*|^@[a-z]).{0,30}", visits[name].prose, re.M
        )
        == []
    )


@pytest.mark.parametrize("name", PAGES)
def test_page_links_resolve(visits, site, base_url, name):
    broken = []
    for link in visits[name].links:
        url, anchor = urldefrag(link)
        if url.startswith("http://127.0.0.1"):
            target = url.removeprefix(base_url)
            if target == "playground/" and anchor.startswith("notes="):
                exists = target in visits
            elif target in visits:
                exists = not anchor or unquote(anchor) in visits[target].ids
            else:
                exists = url.startswith(base_url) and (site / target).is_file()
            broken += [] if exists else [link]
    assert broken == []
    ids = visits[name].ids
    assert len(ids) == len(set(ids)), {element_id for element_id in ids if ids.count(element_id) > 1}


def test_slider_changes_figure_on_key_press(visits):
    figures = {name: figure for visit in visits.values() for name, figure in visit.figures.items()}
    assert (
        len(figures)
        == sum(len(re.findall("^@figure", path.read_text("utf-8"), re.M)) for path in SOURCES)
        >= 8
    )
    for name, figure in figures.items():
        svgs, readouts = zip(*figure.states, strict=True)
        assert all(svgs) and len(set(svgs)) == len(set(readouts)) == 3, name
        assert figure.caption and figure.alt, name


@pytest.mark.parametrize("name", CHAPTERS)
def test_chapter_transfers_at_most_400_kb(visits, site, base_url, name):
    loaded = {url.removeprefix(base_url) for url in visits[name].requests if url.startswith(base_url)}
    assert any(path.endswith(".woff2") for path in loaded)
    files = {site / path / "index.html" if path == name else site / path for path in loaded}
    files |= {site / "search" / "search_index.json", *site.glob("assets/javascripts/workers/search*.js")}
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) <= 400_000


def test_search_finds_theorem_by_title_and_id(open_page, base_url):
    with open_page() as page:
        page.goto(base_url, timeout=TIMEOUT_MS)
        for name, query in [
            ("gauss-markov", load_theorems()["gauss-markov"].title),
            ("knn-variance", "knn-variance"),
        ]:
            page.fill("input[name=query]", "")
            page.type("input[name=query]", query)
            hit = page.locator(f".md-search-result a[href*='chapters/'][href$='#{name}']")
            expect(hit.first).to_be_visible(timeout=TIMEOUT_MS)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("bias-variance decomposition", "chapters/bias-variance/#bias-variance"),
        ("adaboost", "chapters/boosting/"),
        ("tradeoff", "chapters/bias-variance/"),
        ("neighbors", "chapters/nearest-neighbours/"),
        ("speed", "speed/"),
    ],
)
def test_search_ranks_expected_page_first(open_page, base_url, query, expected):
    with open_page() as page:
        page.goto(base_url + "data/", timeout=TIMEOUT_MS)
        page.type("input[name=query]", query)
        hit = page.locator(".md-search-result__item").first.locator(f"a[href$='{expected}']")
        expect(hit).to_be_visible(timeout=TIMEOUT_MS)


def test_search_index_omits_exercise_answers(site):
    assert "It should say" not in (site / "search" / "search_index.json").read_text("utf-8")


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_printed_chapter_has_black_text_and_no_answer(open_page, base_url, color_scheme):
    with open_page(color_scheme=color_scheme) as page:
        page.goto(base_url + "chapters/learning/", timeout=TIMEOUT_MS)
        page.emulate_media(media="print")
        expect(page.locator("article > p").first).to_have_css("color", "rgb(0, 0, 0)")
        expect(page.locator("details.answer").first).to_have_css("display", "none")


def test_page_shows_math_and_figures_without_javascript(browser, base_url):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(base_url + "chapters/learning/", timeout=TIMEOUT_MS)
        assert page.locator("section.theorem .katex-html").first.is_visible()
        assert page.locator("figure.slider [data-frame]:not([display])").first.is_visible()
