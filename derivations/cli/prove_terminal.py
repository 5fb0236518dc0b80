"""The text report of `statlearn prove`."""

import re
from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from derivations.cli.prove_records import Record, Report
from derivations.logic.printing import format_unicode_name

COLOURS = {"proved": "green", "refuted": "green", "failed": "bold red"}
TOKEN_SEPARATOR = re.compile(r"(?<!\\hat)(?<!\\bar)(?<!\\lVert) (?!\\rVert)")
INLINE_MATH = re.compile(r"\$([^$]+)\$")


def print_report(report: Report, *, detailed: bool) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        # Redirected output keeps one line per theorem, for `grep`.
        console.width = max(console.width, 100)
    if detailed:
        for record in report["theorems"]:
            _print_theorem(console, record)
        for record in report["slips"]:
            _print_slip(console, record)
        return
    records = [*report["theorems"], *report["slips"]]
    width = max(len(record["id"]) for record in records)
    for record in records:
        line = Text.assemble(
            (f"{record['status']:8}", COLOURS[record["status"]]), f"{record['id']:{width}}  "
        )
        conditions = "; ".join(condition["text"] for condition in record.get("finiteness_conditions", ()))
        title = _format_prose(record["title"]) + (conditions and f" (if {conditions})")
        console.print(line + title, soft_wrap=True)
        _print_error(console, record)
    console.print(f"\n{_format_summary(report)}")


def _format_prose(prose: str) -> str:
    return INLINE_MATH.sub(
        lambda match: " ".join(map(format_unicode_name, TOKEN_SEPARATOR.split(match[1]))), prose
    )


def _format_summary(report: Report) -> str:
    proved = [record for record in report["theorems"] if record["status"] == "proved"]
    refuted = [record for record in report["slips"] if record["status"] == "refuted"]
    steps = [step for record in proved for step in record["steps"]]
    assumptions = [h for record in proved for h in record["hypotheses"] if h["kind"] == "assumption"]
    return (
        f"{len(proved)} of {len(report['theorems'])} theorems proved, "
        f"{len(refuted)} of {len(report['slips'])} slips refuted.\n"
        f"{sum(step['models'] > 0 for step in steps)} of {len(steps)} steps re-checked in exact models; "
        f"{sum(h['witness'] is not None for h in assumptions)} of {len(assumptions)} "
        f"assumptions shown to be needed."
    )


def _print_error(console: Console, record: Record) -> None:
    if "error" in record:
        console.print(record["error"]["message"], style="red", soft_wrap=True)


def _print_heading(console: Console, record: Record, prose: str) -> None:
    status = (record["status"], COLOURS[record["status"]])
    console.print(Text.assemble((record["id"], "bold"), f": {_format_prose(record['title'])} (", status, ")"))
    for paragraph in filter(None, (_format_prose(prose), record["setting"])):
        console.print(paragraph)


def _print_section(console: Console, title: str, rows: Sequence[tuple[str, RenderableType]]) -> None:
    if rows:
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim", no_wrap=True)
        table.add_column(overflow="fold")
        for row in rows:
            table.add_row(*row)
        console.print(f"\n{title}", style="bold")
        console.print(Padding(table, (0, 0, 0, 2), expand=False))


def _add_note(line: str, note: str, style: str, indent: int = 0) -> RenderableType:
    """Return `line` at `indent`, with `note` below it in `style`, indented by 4 more columns."""
    parts = [(Text(line), indent), *[(Text(note, style), indent + 4)] * bool(note)]
    return Group(*[Padding(text, (0, 0, 0, left), expand=False) for text, left in parts])


def _render_hypothesis(hypothesis: Record) -> tuple[str, RenderableType]:
    note = f"without it: {hypothesis['witness']['text']}" if hypothesis["witness"] else ""
    return hypothesis["kind"], _add_note(f"{hypothesis['name']}: {hypothesis['text']}", note, "yellow")


def _render_step(number: int, step: Record) -> tuple[str, RenderableType]:
    prefix = {"suppose": "suppose ", "choose": "choose names with ", "link": "  "}.get(step["role"], "")
    cited = ", ".join(f"row {name}" if isinstance(name, int) else name for name in step["by"])
    notes = [_format_prose(step["reason"]), cited and f"[{cited}]"]
    notes += [f"(Not re-checked in a model: {step['not_evaluated']}.)"] if step["not_evaluated"] else []
    line = prefix + (step["continues"] or step["text"])
    return str(number), _add_note(line, " ".join(filter(None, notes)), "cyan", 2 * step["depth"])


def _print_theorem(console: Console, record: Record) -> None:
    _print_heading(console, record, record["summary"])
    finiteness = [("finiteness", Text(condition["text"])) for condition in record["finiteness_conditions"]]
    _print_section(console, "Given", [*map(_render_hypothesis, record["hypotheses"]), *finiteness])
    conclusions = [(conclusion["name"], Text(conclusion["text"])) for conclusion in record["conclusions"]]
    _print_section(console, "Then", conclusions if len(conclusions) > 1 else [("", conclusions[0][1])])
    _print_section(console, "Proof", [_render_step(*item) for item in enumerate(record["steps"], 1)])
    links = {"uses": record["uses"], "cites": record["cites"], "laws": record["laws"]}
    rows = [(name, Text(", ".join(ids))) for name, ids in links.items() if ids]
    if record.get("model") and record["hypotheses"]:
        rows.append(("holds in", Text(record["model"]["text"])))
    elif record["status"] == "proved" and record["hypotheses"]:
        rows.append(
            ("warning", Text("no model of the hypotheses was found: they may be contradictory", "yellow"))
        )
    _print_section(console, "See also", rows)
    _print_error(console, record)
    console.print()


def _print_slip(console: Console, record: Record) -> None:
    _print_heading(console, record, record["explanation"])
    _print_section(console, "Given", list(map(_render_hypothesis, record["hypotheses"])))
    rows = [("claim", Text(record["text"])), ("true instead", Text(record["truth"]))]
    if record["witness"]:
        rows.insert(1, ("witness", Text(record["witness"]["text"], "yellow")))
    _print_section(console, "The slip", rows)
    _print_error(console, record)
    console.print()
