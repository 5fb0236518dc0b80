"""`Derivation`, a theorem with its proof, which is checked on first use, and the `theorem` decorator."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from traceback import walk_tb
from typing import Any

from derivations.logic import kernel
from derivations.logic.kernel import Theorem
from derivations.logic.models import Example
from derivations.logic.printing import format_latex, format_unicode
from derivations.logic.printing.setting import describe_setting, format_inline_latex
from derivations.logic.proofs.citations import Citation
from derivations.logic.proofs.context import ProofContext
from derivations.logic.proofs.errors import ProofError
from derivations.logic.proofs.hypotheses import complete_hypotheses
from derivations.logic.proofs.proof import Proof
from derivations.logic.proofs.records import Hypothesis, Step, check_distinct_names
from derivations.logic.search import NotProvedError, run_search
from derivations.logic.sympy_bridge import to_sympy
from derivations.logic.terms import And, IllFormedError, Statement, convert_if_sympy


@dataclass(frozen=True)
class CheckedProof:
    theorems: Mapping[str, Theorem]
    steps: tuple[Step, ...]
    uses: tuple[str, ...]
    lemmas: tuple[Theorem, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Derivation:
    """A theorem and its proof function. Members that need the proof raise `ProofError` if it fails."""

    id: str
    title: str
    hypotheses: tuple[Hypothesis, ...]
    conclusions: Mapping[str, Statement]
    headline: str
    example: Example | None
    without: Mapping[Hypothesis, Example]
    proof_function: Callable[[Proof], None]

    @property
    def summary(self) -> str:
        return " ".join((self.proof_function.__doc__ or "").split())

    @property
    def file(self) -> str:
        return self.proof_function.__code__.co_filename

    @property
    def line(self) -> int:
        return self.proof_function.__code__.co_firstlineno

    @property
    def statement(self) -> Statement:
        claims = tuple(self.conclusions.values())
        return claims[0] if len(claims) == 1 else And(claims)

    @property
    def claims(self) -> tuple[Statement, ...]:
        """The hypotheses' claims, then the conclusions."""
        return (*[hypothesis.claim for hypothesis in self.hypotheses], *self.conclusions.values())

    @property
    def setting(self) -> str:
        """A sentence that says which symbols are random, and gives their shapes and ranges."""
        return describe_setting(self.claims, format_unicode)

    def check(self) -> CheckedProof:
        """Run the proof through the kernel and return the cached result."""
        return self._checked

    @cached_property
    def _checked(self) -> CheckedProof:
        context = ProofContext(self.hypotheses)
        proof = Proof(context)
        try:
            self.proof_function(proof)
        except (IllFormedError, kernel.RuleApplicationError) as error:
            frames = walk_tb(error.__traceback__)
            lines = [line for frame, line in frames if frame.f_code.co_filename == self.file]
            raise ProofError(self.file, lines[-1], None, NotProvedError(str(error))) from None

        def run_located[Result](search: Callable[[Statement], Result], claim: Statement) -> Result:
            try:
                return run_search(lambda: search(claim))
            except NotProvedError as cause:
                raise ProofError(self.file, self.line, claim, cause, context.assumptions) from None

        for hypothesis in self.hypotheses:
            run_located(context.prove_conditions, hypothesis.claim)
        theorems = {name: run_located(context.prove_conclusion, c) for name, c in self.conclusions.items()}
        return CheckedProof(theorems, tuple(proof.steps), tuple(context.uses), tuple(context.lemmas))

    @property
    def theorems(self) -> Mapping[str, Theorem]:
        """The kernel theorem of each conclusion, which assumes only the hypotheses that it needs."""
        return self._checked.theorems

    @property
    def theorem(self) -> Theorem:
        return kernel.conjoin(*self.theorems.values())

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._checked.steps

    @property
    def uses(self) -> tuple[str, ...]:
        """The ids of the theorems that the proof cites."""
        return self._checked.uses

    @property
    def cites(self) -> tuple[str, ...]:
        """The names of the cited facts that the theorem depends on, transitively."""
        return tuple(sorted(self.theorem.cites))

    @cached_property
    def finiteness_conditions(self) -> tuple[Statement, ...]:
        """The moments and integrals that the proof needs to be finite, beyond those of the statement."""
        combined = kernel.conjoin(self.theorem, *self._checked.lemmas)
        return combined.get_finiteness_conditions(hypothesis.claim for hypothesis in self.hypotheses)

    @cached_property
    def results(self) -> Mapping[str, Any]:
        """The right side of each conclusion, as a SymPy expression."""
        from derivations.logic.sympy_bridge.export import get_sides

        pairs = {name: get_sides(theorem.claim) for name, theorem in self.theorems.items()}
        return {name: to_sympy(pair[1], plain=True) for name, pair in pairs.items() if pair is not None}

    @property
    def result(self) -> Any:
        """The right side of the headline conclusion, as a SymPy expression."""
        return self.results[self.headline]

    def __getitem__(self, name: str) -> Citation:
        """Return a citation of the single conclusion `name`."""
        if name not in self.conclusions:
            raise KeyError(f"{self.id} has no conclusion {name!r}; it has {', '.join(self.conclusions)}")
        return Citation(self, name)

    def __repr__(self) -> str:
        # A repr must not run the proof, so the conditions appear once it has been checked.
        conditions = self.finiteness_conditions if "_checked" in vars(self) else ()
        return f"<{self.id}: {self.statement!r}{''.join(f', if {c!r}' for c in conditions)}>"

    def _repr_markdown_(self) -> str:
        given = [f"- {hypothesis.name}: ${format_latex(hypothesis.claim)}$" for hypothesis in self.hypotheses]
        given += [f"- finiteness: ${format_latex(condition)}$" for condition in self.finiteness_conditions]
        formulas = [f"$${format_latex(theorem.claim)}$$" for theorem in self.theorems.values()]
        rows = [f"{k}. ${format_latex(step.claim)}$ {step.reason}" for k, step in enumerate(self.steps, 1)]
        setting = describe_setting(self.claims, format_inline_latex)
        blocks = [f"**{self.title}.** {self.summary}", setting, "\n".join(given), *formulas, "\n".join(rows)]
        return "\n\n".join(filter(None, blocks))


def theorem(
    id: str,
    *,
    shows: Statement | Mapping[str, Statement],
    given: Iterable[Hypothesis] = (),
    title: str = "",
    headline: str | None = None,
    example: Example | None = None,
    without: Mapping[Hypothesis, Example] | None = None,
) -> Callable[[Callable[[Proof], None]], Derivation]:
    """Return a decorator that makes a `Derivation` of a proof function, whose docstring is the summary.

    Args:
        id: A short name, such as "knn-variance".
        shows: The conclusion, or several by name. Some step or chain of the proof must state each.
        given: The hypotheses.
        title: A heading, in plain words.
        headline: The conclusion whose right side is the `result`. By default, the last.
        example: A partial model of the hypotheses, for when the model search finds none.
        without: For each assumption listed, a partial model in which the theorem fails without it.
    """
    hypotheses = tuple(given)
    conclusions = dict(shows) if isinstance(shows, Mapping) else {"result": shows}
    conclusions = {name: convert_if_sympy(claim) for name, claim in conclusions.items()}
    claims: list[Any] = [*conclusions.values(), *[getattr(item, "claim", item) for item in hypotheses]]
    for claim in claims:
        if not isinstance(claim, Statement):
            raise IllFormedError(
                f"{id}: {claim!r} is not a statement; an equation is written Eq(left, right)"
            )
    if not conclusions or not all(isinstance(hypothesis, Hypothesis) for hypothesis in hypotheses):
        raise IllFormedError(
            f"{id}: give a conclusion, and name each hypothesis with assumption(name, claim)"
        )
    if (main := headline or list(conclusions)[-1]) not in conclusions:
        raise IllFormedError(f"{id}: the headline {headline!r} is not one of {', '.join(conclusions)}")
    check_distinct_names(And(tuple(claims)))
    hypotheses = complete_hypotheses(hypotheses, conclusions.values())

    def build_derivation(function: Callable[[Proof], None]) -> Derivation:
        derivation = Derivation(
            id, title or id, hypotheses, conclusions, main, example, without or {}, function
        )
        for collected in _COLLECTORS:
            collected.append(derivation)
        return derivation

    return build_derivation


_COLLECTORS: list[list[Derivation]] = []


@contextmanager
def collect_theorems() -> Iterator[list[Derivation]]:
    """Yield a list of each theorem defined inside the block, even one whose Python name is later reused."""
    _COLLECTORS.append([])
    try:
        yield _COLLECTORS[-1]
    finally:
        _COLLECTORS.pop()
