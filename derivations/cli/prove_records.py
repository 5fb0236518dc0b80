"""The report of `statlearn prove` as JSON-compatible data, shared by both output formats."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from derivations import library
from derivations.cli.theorem_file import describe_exception, load_file_theorems
from derivations.cli.workers import create_process_pool
from derivations.laws.catalogue import get_theorem_laws
from derivations.logic.evidence import evidence
from derivations.logic.models import Counterexample
from derivations.logic.models.semantics.example import ExampleError
from derivations.logic.printing import format_latex, format_unicode
from derivations.logic.printing.setting import describe_setting
from derivations.logic.proofs.derivation import Derivation
from derivations.logic.proofs.errors import ProofError
from derivations.logic.proofs.records import Hypothesis
from derivations.logic.proofs.slip import NotRefutedError, Slip
from derivations.logic.terms import Relation, Statement, Symbol

Record = dict[str, Any]
Report = dict[str, list[Record]]
SLIPS_TOPIC = "slips"


class UnknownIdError(LookupError):
    """No theorem or slip has the given `id`. The message suggests the nearest ids."""

    def __init__(self, id: str) -> None:
        known_ids = [*library.load_theorems(), *_load_slips()]
        nearest = get_close_matches(id.lower(), known_ids, n=3, cutoff=0.5)
        nearest = list(dict.fromkeys(nearest + [name for name in known_ids if id.lower() in name][:5]))
        hint = f"Nearest: {', '.join(nearest)}." if nearest else "`statlearn prove` lists them all."
        super().__init__(f"there is no theorem or slip {id!r}. {hint}")


def _load_slips() -> dict[str, Slip]:
    from derivations.slips import get_slips

    return get_slips()


def is_successful(report: Report) -> bool:
    return all(record["status"] in ("proved", "refuted") for records in report.values() for record in records)


def is_file_target(target: str) -> bool:
    return target.endswith(".py")


def _find_result(name: str) -> Derivation | Slip:
    id = name.replace("_", "-")
    try:
        return library.find_theorem(id)
    except KeyError:
        if id not in _load_slips():
            raise UnknownIdError(id) from None
        return _load_slips()[id]


def build_report(targets: Sequence[str]) -> Report:
    """Return the report on `targets`, each the id of a theorem or slip, or the path of a Python file."""
    results: list[Derivation | Slip] = []
    for target in targets:
        results += load_file_theorems(Path(target)) if is_file_target(target) else [_find_result(target)]
    results = list(dict.fromkeys(results))
    return {
        "theorems": [build_theorem_record(item) for item in results if isinstance(item, Derivation)],
        "slips": [build_slip_record(item) for item in results if isinstance(item, Slip)],
    }


def build_full_report() -> Report:
    """Check every theorem and slip, on all cores, and return the report.

    Each topic is checked in one process, because its theorems share lemmas.
    """
    sizes = {name: len(library.load_module_theorems(f"derivations.{name}")) for name in library.TOPIC_MODULES}
    # The smallest topics come last, so that the workers finish together.
    queue = [SLIPS_TOPIC, *sorted(sizes, key=lambda name: -sizes[name])]
    with create_process_pool() as pool:
        records = dict(zip(queue, pool.map(_build_topic_records, queue), strict=True))
    slips = records.pop(SLIPS_TOPIC)
    return {
        "theorems": [record for name in library.TOPIC_MODULES for record in records[name]],
        "slips": slips,
    }


def _build_topic_records(name: str) -> list[Record]:
    if name == SLIPS_TOPIC:
        return list(map(build_slip_record, _load_slips().values()))
    return list(map(build_theorem_record, library.load_module_theorems(f"derivations.{name}")))


def _dump_claim(claim: Statement) -> Record:
    return {"statement": format_latex(claim), "text": format_unicode(claim)}


def _dump_setting(claims: Sequence[Statement]) -> Record:
    symbols = dict.fromkeys(node for claim in claims for node in claim.walk() if isinstance(node, Symbol))
    records = [
        {
            "name": symbol.name,
            "random": symbol.random,
            "shape": list(map(format_latex, symbol.shape)),
            "range": (values := symbol.values)
            and {"first": values.first, "last": values.last and format_latex(values.last)},
            "indices": symbol.indices,
            "arguments": symbol.arguments,
        }
        for symbol in symbols
    ]
    return {"setting": describe_setting(claims, format_unicode), "symbols": records}


def _dump_hypothesis(hypothesis: Hypothesis, witness: Counterexample | None = None) -> Record:
    record = {"name": hypothesis.name, "kind": hypothesis.kind, **_dump_claim(hypothesis.claim)}
    return record | {"witness": witness and witness.to_json()}


def _dump_error(error: ProofError) -> Record:
    return {
        "file": error.file,
        "line": error.line,
        "message": str(error),
        "remainder": error.remainder and format_latex(error.remainder),
        "counterexample": error.counterexample and error.counterexample.to_json(),
    }


def build_theorem_record(derivation: Derivation) -> Record:
    is_in_library = derivation.proof_function.__module__.startswith("derivations.")
    record: Record = {
        "id": derivation.id,
        "status": "failed",
        "title": derivation.title,
        "summary": derivation.summary,
        **_dump_claim(derivation.statement),
        **_dump_setting(derivation.claims),
        "conclusions": [
            {"name": name, **_dump_claim(claim)} for name, claim in derivation.conclusions.items()
        ],
        "hypotheses": list(map(_dump_hypothesis, derivation.hypotheses)),
        "steps": [],
        "finiteness_conditions": [],
        "cites": [],
        "uses": [],
        "laws": [law.id for law in get_theorem_laws(derivation.id) if is_in_library],
    }
    try:
        # A user's proof function may print, and standard output carries the report.
        with redirect_stdout(sys.stderr):
            derivation.check()
    except ProofError as error:
        return record | {"error": _dump_error(error)}
    except Exception as error:
        return _add_error(record, derivation, describe_exception(error, derivation.file))
    try:
        support = evidence(derivation)
    except ExampleError as error:
        return _add_error(record, derivation, f"{derivation.file}:{derivation.line}: {error}")
    steps = [
        {
            **_dump_claim(step.claim),
            "role": step.role,
            "depth": step.depth,
            "continues": _format_link(step.claim) if step.role == "link" else None,
            "reason": step.reason,
            "by": list(step.by),
            "line": step.line,
            "models": recheck.model_count,
            "not_evaluated": recheck.reason or None,
        }
        for step, recheck in zip(derivation.steps, support.steps, strict=True)
    ]
    return record | {
        "status": "proved",
        "hypotheses": [_dump_hypothesis(h, support.witnesses.get(h.name)) for h in derivation.hypotheses],
        "steps": steps,
        "finiteness_conditions": list(map(_dump_claim, derivation.finiteness_conditions)),
        "cites": list(derivation.cites),
        "uses": list(derivation.uses),
        "model": support.model and support.model.to_json(),
    }


def _add_error(record: Record, derivation: Derivation, message: str) -> Record:
    error = {"file": derivation.file, "line": derivation.line, "message": message}
    return record | {"error": error | {"remainder": None, "counterexample": None}}


def _format_link(claim: Statement) -> str:
    """Return the operator and right side of the chain link `claim`, whose left side is the previous step."""
    assert isinstance(claim, Relation)
    return f"{ {'<=': '≤', '>=': '≥'}.get(claim.op, claim.op) } {format_unicode(claim.right)}"


def build_slip_record(slip: Slip) -> Record:
    record: Record = {
        "id": slip.id,
        "title": slip.title,
        **_dump_claim(slip.claim),
        **_dump_setting([*[hypothesis.claim for hypothesis in slip.hypotheses], slip.claim]),
        "hypotheses": list(map(_dump_hypothesis, slip.hypotheses)),
        "explanation": slip.explanation,
        "truth": slip.truth,
    }
    try:
        return record | {"status": "refuted", "witness": slip.witness.to_json()}
    except (NotRefutedError, ProofError) as error:
        return record | {"status": "failed", "witness": None, "error": {"message": str(error)}}
