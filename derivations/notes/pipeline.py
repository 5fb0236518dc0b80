"""The stages of `statlearn check`, in order. No other module knows them all."""

from derivations.notes.decide.sections import DecidedSection, decide_section
from derivations.notes.declare.sections import declare_section
from derivations.notes.declare.theorems import expand_theorems
from derivations.notes.diagnostics import Code, DocumentError
from derivations.notes.explain import cite_statement, draft_comment, explain_goals, explain_link
from derivations.notes.extract.blocks import AssumeComment, Skipped
from derivations.notes.extract.documents import InputText, extract_document
from derivations.notes.resolve.survey import build_symbol_table
from derivations.notes.results import FileResult, SkippedInput
from derivations.notes.segment.sections import segment_blocks


def check_document(
    notes: InputText,
    assumptions: InputText | None = None,
    macros: InputText | None = None,
    *,
    is_latex: bool = False,
) -> FileResult:
    """Check `notes`. With `assumptions`, they are an answer to that exercise."""
    try:
        return _run_stages(notes, assumptions, macros, is_latex=is_latex)
    except Exception as error:  # A fault of the checker must not cost the results of the other files.
        return FileResult(
            notes.path, error=str(Code.INTERNAL_FILE_ERROR(error=f"{type(error).__name__}: {error}"))
        )


def _run_stages(
    notes: InputText, assumptions: InputText | None, macros: InputText | None, *, is_latex: bool
) -> FileResult:
    result = FileResult(notes.path)
    try:
        document = extract_document(notes, assumptions, macros, is_latex=is_latex)
    except DocumentError as error:
        return FileResult(notes.path, error=str(error))
    source_map, exercise = document.source_map, document.exercise and expand_theorems(document.exercise)
    blocks = [
        expand_theorems(block) if isinstance(block, AssumeComment) and not exercise else block
        for block in document.blocks
    ]
    for block in blocks:
        if isinstance(block, Skipped):
            location = source_map.locate_offset(block.offset)
            result.skipped.append(SkippedInput(location.path, location.line, str(block.reason)))

    decided: list[DecidedSection] = []
    for section in segment_blocks(blocks, exercise):
        declarations = declare_section(section, is_exercise=exercise is not None)
        table = build_symbol_table(section, declarations)
        try:
            decided.append(
                decide_section(section, declarations, table, source_map, is_exercise=exercise is not None)
            )
        except DocumentError as error:
            result.error = result.error or str(error)

    result.steps = [
        explain_link(link, section.table, source_map) for section in decided for link in section.links
    ]
    result.goals = [goal for section in decided for goal in explain_goals(section)]
    facts = [fact for section in decided for fact in section.facts if fact.origin]
    result.assumptions = list(
        dict.fromkeys(cite_statement(fact.statement, fact.origin, source_map) for fact in facts)
    )
    if not any(section.table.has_comment for section in decided):
        result.draft = draft_comment(
            [link for section in decided for link in section.links], is_latex=is_latex
        )
    return result
