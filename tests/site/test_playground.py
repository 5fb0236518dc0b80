"""Tests of the playground and the graded exercises in Chromium."""

import gzip
import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from derivations.publish.playground.runtime import RUNTIME_PATH
from derivations.publish.playground.session import handle_request
from tests.derivations.notes.test_steps import iter_rows

pytestmark = pytest.mark.xdist_group("site")

TIMEOUT_MS = 120_000
WRONG_STEP = "<!-- assume\nrandom: X\n-->\n$$ Var(3 X) = 3 Var(X) $$"
CHECK_SCRIPT = """async ([url, requests]) => {
    const { requestCheck } = await import(url);
    const replies = await Promise.all(requests.map(request => requestCheck(request)));
    return replies.map(reply => reply.verdicts);
}"""


@pytest.fixture
def requests():
    return []


@pytest.fixture
def page(open_page, base_url, requests):
    """A page whose requests, its worker's included, must all be GETs from the site."""
    expect.set_options(timeout=TIMEOUT_MS)
    with open_page() as page:
        page.set_default_timeout(TIMEOUT_MS)
        page.context.on("request", lambda request: requests.append(request))
        yield page
    assert {request.method for request in requests} == {"GET"}
    assert [request.url for request in requests if not request.url.startswith(base_url)] == []


def open_playground(page, base_url, notes):
    page.goto(f"{base_url}playground/#notes={quote(notes)}")
    page.wait_for_selector("form[data-state=done]")


def test_playground_shows_counterexample_for_typed_step(page, base_url):
    open_playground(page, base_url, "$$ a + a = 2a $$")
    expect(page.locator(".report .verdict")).to_have_text(["proved"])
    page.get_by_label("Notes", exact=True).fill(WRONG_STEP)
    expect(page.locator(".report .verdict")).to_have_text(["refuted"])
    expect(page.locator(".report dt:text-is('example') + dd")).to_contain_text("9")
    shared_url = page.locator("a.share").evaluate("link => link.href")
    page.goto("about:blank")
    page.goto(shared_url)
    expect(page.get_by_label("Notes", exact=True)).to_have_value(WRONG_STEP)


def test_playground_checks_examples_and_latex_file(page, base_url):
    open_playground(page, base_url, "")
    for title, verdicts in [
        ("Homework", ["refuted", "proved"]),
        ("Variance of a sum", ["proved", "needs"]),
        ("Shrinkage", ["proved", "proved"]),
        ("Homework", ["refuted", "proved"]),
        ("Hat matrix", ["proved", "proved"]),
    ]:
        page.get_by_label("Example").select_option(label=title)
        expect(page.locator(".report .verdict")).to_have_text(verdicts)
    source = b"% $a = a$\n\\newcommand{\\double}[1]{2 #1}\n\\[ (a + 1)^2 = a^2 + \\double{a} + 1 \\]"
    page.get_by_label("File").set_input_files({"name": "a.tex", "mimeType": "text/plain", "buffer": source})
    expect(page.locator(".report .verdict")).to_have_text(["proved"])


def test_playground_keeps_linked_markup_as_text(page, base_url):
    markup = "<b id=injected>"
    notes = f"<!-- assume\n{markup}\n-->\n$$ a = 3a \\text{{{markup}}} $$\n\n$$ x + x = 3x $$ {markup}"
    open_playground(page, base_url, notes)
    expect(page.locator(".report")).to_contain_text(markup)
    assert page.locator("#injected").count() == 0


def test_playground_recovers_from_timeout(page, base_url):
    page.clock.install()
    open_playground(page, base_url, "$$ a + a = 2a $$")
    notes = page.get_by_label("Notes", exact=True)
    notes.fill("\n\n".join(f"$$ (a + b + {k})^9 = a^9 + b^9 $$" for k in range(500)))
    while page.locator("form.playground").get_attribute("data-state") != "failed":
        page.clock.fast_forward(31_000)
        assert page.locator(".report .verdict").count() <= 1
    expect(page.locator(".playground [role=status]")).to_contain_text("Stopped after 30 seconds")
    notes.fill(WRONG_STEP)
    expect(page.locator(".report .verdict")).to_have_text(["refuted"])


def test_playground_names_missing_runtime(page, base_url):
    page.context.route(f"**/{RUNTIME_PATH}/*", lambda route: route.fulfill(status=404))
    page.goto(base_url + "playground/")
    expect(page.locator(".playground [role=status]")).to_contain_text("needs Node.js and npm")


def test_runtime_downloads_at_most_12_mb_before_sympy(page, site, base_url, requests):
    open_playground(
        page, base_url, f"{WRONG_STEP}\n\n# Next\n\n<!-- assume\nuse: knn-variance\n-->\n$$ a = a $$"
    )
    paths = {request.url.removeprefix(base_url) for request in requests if RUNTIME_PATH in request.url}
    assert f"{RUNTIME_PATH}/pyodide.asm.wasm" in paths and not any(path.endswith(".zip") for path in paths)
    assert sum(len(gzip.compress((site / path).read_bytes(), 6)) for path in paths) <= 12_000_000


def test_browser_verdicts_equal_native_verdicts(page, base_url, requests):
    rows = [row.values for row in iter_rows()]
    checks = [
        {"text": (f"<!-- assume\n{assume}\n-->\n" if assume else "") + f"$$ {formula} $$", "isLatex": False}
        for assume, formula, _ in rows
    ]
    page.goto(base_url + "notation/")
    verdicts = page.evaluate(CHECK_SCRIPT, [base_url + "assets/playground/client.js", checks])
    # test_steps.py asserts that the native verdicts have the listed initials, so only the rest are rerun.
    comparisons = [
        (check["text"], actual, json.loads(handle_request(json.dumps(check)))["verdicts"])
        for check, actual, (*_, initials) in zip(checks, verdicts, rows, strict=True)
        if ("".join(verdict[0] for verdict in actual) or "-") != initials
    ]
    assert [(text, actual, expected) for text, actual, expected in comparisons if actual != expected] == []
    assert any(request.url.endswith("sympy.zip") for request in requests)


def test_exercise_grades_answers_and_loads_runtime_on_demand(page, base_url, requests):
    page.goto(base_url + "chapters/nearest-neighbours/")
    assert not any(RUNTIME_PATH in request.url for request in requests)
    form = page.locator("form.completion").first
    # A query by label or role visits every element of the chapter, so each is resolved once.
    answer_input = form.get_by_label("Your answer").element_handle()
    check_button = form.get_by_role("button", name="Check").element_handle()
    for answer, grade in [
        (r"\sigma^2 / 2", "wrong"),
        (r"c / 2 + 2 (\sigma / 2)^2", "correct"),
        (r"Var(U + V) / 4", "unfinished"),
    ]:
        answer_input.fill(answer)
        check_button.click()
        expect(form).to_have_attribute("data-state", grade)
        assert form.locator("dt:text-is('example')").count() == (grade == "wrong")


def test_edited_proof_fails_without_hypothesis(page, base_url):
    page.goto(base_url + "chapters/nearest-neighbours/")
    page.locator("#knn-variance + section").get_by_role("link", name="Edit this proof").click()
    expect(page.locator(".report .verdict")).to_have_text(["proved"] * 5)
    notes = page.get_by_label("Notes", exact=True)
    notes.fill("\n".join(line for line in notes.input_value().splitlines() if "= 0 for" not in line))
    expect(page.locator(".report .verdict").nth(3)).to_have_text("needs")
