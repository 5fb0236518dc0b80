"""Every message of `statlearn check`, by code. Control flow compares codes, never text."""

from dataclasses import dataclass
from enum import Enum, unique


@unique
class Code(Enum):
    """A diagnostic code. Its value is the message, with named parameters."""

    # Files
    FILE_UNREADABLE = "the file cannot be read: {reason}"
    FILE_TOO_LARGE = "the file is larger than the limit of {limit} MB"
    TEXT_TOO_LONG = "the text is longer than the limit of {limit:,} characters; split the file"
    NOT_UTF8 = "the file is not UTF-8 text; save it with the encoding UTF-8"
    NOT_TEXT = "this is {kind}; check its Markdown or LaTeX source instead"
    NOT_NOTES = "it is not a file of notes ({suffixes})"
    NOT_NOTEBOOK = "this is not a Jupyter notebook ({reason})"
    EMPTY_DIRECTORY = "this directory holds no notes ({suffixes})"
    INCLUDE_SKIPPED = "the included file {path} was not checked: {reason}"
    INCLUDE_OUTSIDE = "it is outside the document's directory"
    INCLUDE_CYCLE = "it includes itself, or is past the limit of {limit} includes"
    CODE_BLOCK_SKIPPED = "maths in an indented code block was not checked"
    CONTRADICTION = "the assumptions at {location} contradict each other"
    RANDOM_AND_FIXED = "the assumptions at {location} contradict each other: {name} is both random and fixed"
    BAD_INPUT_LINE = "{location}: {reason}"

    # Limits
    MACRO_LIMIT = "the macro {name} expands past the limit of {limit:,} tokens"
    SIZE_LIMIT = "the step is past the limit of {limit:,} {unit}"
    INTERNAL_ERROR = "the checker failed on this step, through no fault of the notes ({error})"

    INTERNAL_FILE_ERROR = "the checker failed on this file, through no fault of the notes ({error})"

    # Syntax
    UNCLOSED_BRACKET = "unbalanced bracket: this {text} is never closed"
    UNOPENED_BRACKET = "unbalanced bracket: this {text} closes nothing"
    UNEXPECTED_TOKEN = "'{text}' was not expected here"
    MISSING_OPERAND = "a formula is missing or breaks off here"
    BAD_NUMBER = "{text} is not a number that can be read; write 1000, 0.5 or 10^{{-3}}"
    MISSING_BRACES = "{text} could be read in two ways; write braces, a subscript or \\cdot"
    DETACHED_TEXT = "this stands apart from the formula, and may belong to it"
    UNCLEAR_CONTINUATION = "it is not clear which formula this continues"

    # Assumptions
    ASSUMPTION_NOT_READ = "this assumption was not read: {reason}"
    UNKNOWN_KEY = "'{key}' is no kind of assumption; {advice}"
    BAD_DECLARATION = "write this line as '{example}'"
    RANGE_CONFLICT = "{name} already has another range; use another letter"
    UNKNOWN_THEOREM = "the library has no theorem '{name}'; the nearest are: {nearest}"
    INEXPRESSIBLE_HYPOTHESIS = "the theorem assumes {claim}, which an assume comment cannot say"
    USES_UNREAD_ASSUMPTION = "it rests on the assumption at line {line}, which was not read"

    # Notation
    UNKNOWN_NOTATION = "the meaning of {text} is not known"
    UNDEFINED_NAME = "nothing says what {name} is"
    UNREAD_DEFINITION = "an earlier equation for {name} was not read"
    UNREAD_PROPERTY = "the text says more about {name} than was read"
    UNSUPPORTED_RELATION = "the relation {text} is outside what can be checked"
    NOT_A_TERM = "a number or a matrix was expected here, not a list or a statement"
    NOT_A_STATEMENT = "an equation or an inequality was expected here"
    ILL_FORMED = "{reason}"
    SHAPES_DO_NOT_FIT = "the shapes do not fit; declare them in a 'matrix:' line"
    RANDOM_SIZE = "{name} is a size, and a random size is outside what can be checked"
    TIED_VARIABLE = "the assumptions tie {name} to other names, so it cannot vary alone"
    CIRCULAR_DEFINITION = "{name} is defined by itself; give the new value a new name"

    # Ambiguities
    DIVISOR_EXTENT = "a/bc may be (a/b)c or a/(bc); write a fraction"
    MIXED_NUMBER = "a number before a fraction may be a mixed number or a product"
    INVISIBLE_GROUP = "braces do not show when printed; write brackets"
    CALL_OR_PRODUCT = "{name}(…) may be a function or a product; list it under 'fixed:'"
    PARAMETRIZATION = "the last parameter of {name} may be the {options}; say which in the text"
    PROPORTION_VARIABLE = "it is not clear which names the factor that ∝ leaves out may depend on"
    POWER_EXTENT = "the power may be inside or outside {name}; write more brackets"
    OPERATOR_EXTENT = "it is not clear how far {name} reaches; write brackets"
    GUESSED_RANGE = "the range of {name} is not given; add an 'index:' line"
    GUESSED_LABEL = "{name} was read as a name of its own"
    ARBITRARY_CONSTANT = (
        "{name} may stand for any constant left over; if it is one number, list it under 'fixed:'"
    )
    PARTIAL_DEFINITION = "{name} is defined only in some cases"
    UNREAD_CONDITION = "the condition written beside it was not read"
    TOO_MANY_READINGS = "the notation has more than {limit} readings; write more brackets"

    # Verdicts
    DEFINITION = "a definition"
    PREMISE = "a premise"
    TEST_HYPOTHESIS = "the hypothesis of a test, which later steps do not use"
    STARTING_EQUATION = "the equation that a solution starts from"
    PROVED_IF = "proved if {assumptions}"
    FALSE_BUT_PROVED_IF = "false as it stands, and proved if {assumptions}"
    HELD_IN_MODELS = "not proved, but true in all {count} exact models tried"
    NOT_EVALUATED = "not proved, and not tested: {reason}"
    UNSATISFIABLE = "no example was found in which {conditions}"
    FALSE_BUT_UNCERTAIN = "it is false as read, but {reason}"
    TRUE_UNDER_ONE_READING = "it is true under only one of its readings: {reason}"
    NO_EVIDENCE_OF_ERROR = (
        "it may be an equation or use a fact that is not stated; state it in an assume comment"
    )
    UNUSABLE_HYPOTHESIS = "the hypothesis {text} could not be used"
    GUESSED_DEFINITION = "{name} is not defined, and its meaning varies between authors"
    CHANGE_OF_VARIABLE = "it may change the variable of an integral without two finite bounds"
    OMITTED_HYPOTHESES = "only the nearest hypotheses were used"
    UPDATE_RULE = "it may assign a new value to {name}"
    DOES_NOT_FOLLOW = "it does not follow from the equation before"
    CONVERSE_FAILS = "it follows from the equation before, but that does not follow from it"
    PREMISE_NOT_READ = "the equation that it follows from was not read"
    SAME_OPTIMUM = (
        "the objectives differ by a constant, a positive factor or a logarithm, with {names} held fixed"
    )
    ONLY_OPTIMUM = "every other {variable} gives a worse objective, with {names} held fixed"
    ROUNDED = "true to the digits shown"
    TRUNCATED = "the digits are right if they were cut off, but not if they were rounded"
    WRONG_DIGITS = "the left side does not round to this"
    WITHIN_ROUNDING = "the sides differ by no more than rounding may explain"
    UNKNOWN_TOLERANCE = "it is not clear how close this approximation is meant to be"

    # Goals
    GOAL_REACHED = "every link on the way is proved"
    GOAL_UNCONFIRMED = "a link on the way is not proved, or needs a condition that the goal lacks"
    GOAL_WRONG_LINK = "a link on the way is wrong"
    GOAL_RESTATED = "it is stated, but no work leads to it"
    GOAL_MISSING = "no chain leads from its left side to its right"

    def __call__(self, offset: int | None = None, **parameters: object) -> Diagnostic:
        return Diagnostic(self, offset, tuple(parameters.items()))


@dataclass(frozen=True)
class Diagnostic:
    """A message with its parameters and, where it is known, the source offset of its cause."""

    code: Code
    offset: int | None = None
    parameters: tuple[tuple[str, object], ...] = ()

    @property
    def identifier(self) -> str:
        return self.code.name.lower().replace("_", "-")

    def __str__(self) -> str:
        return self.code.value.format_map(dict(self.parameters))


class NotesError(ValueError):
    """An error in the input, with its `diagnostic`."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


class FormulaError(NotesError):
    """A formula cannot be read. Only the step that holds it is affected."""


class DocumentError(NotesError):
    """A file, or the assumptions that it is checked under, cannot be used."""
