"""What a check receives (the estimator, the theorem, tolerant assertions), and the registry of checks."""

import inspect
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from derivations.laws.catalogue import ADDITIVE, CLASSIFIERS, ENTRIES, LASSO, LOGISTIC, LOGIT, LawEntry
from derivations.laws.estimator_adapter import EstimatorAdapter, Factory
from derivations.laws.formulas import Formulas
from derivations.laws.limits import TreeLimits, detect_limits
from derivations.laws.outcomes import DeadlineExceeded, EstimatorRaised, LawSkipped, PropertyViolation
from derivations.laws.problems import Array, Problem, build_problem, format_value
from derivations.laws.strategies import STRATEGIES, ProblemStrategy
from derivations.library import find_theorem

type PowerCheck = Callable[[int], None]
DEFAULT_RTOL = 1e-5  # Relative to the scale of the data. Single precision passes.
LOOSE_RTOL = 2e-3  # For an iteration, a limit, or data of extreme magnitude.


def load_formulas(theorem_id: str) -> Formulas:
    return Formulas(find_theorem(theorem_id))


@dataclass
class LawContext:
    """The state of one `law` running on the estimators of one `factory`."""

    law: LawEntry
    kind: str
    factory: Factory
    notes: dict[str, str] = field(default_factory=dict)
    deadline: float = math.inf

    @cached_property
    def theorem(self) -> Formulas:
        return load_formulas(str(self.law.theorem))

    def evaluate(self, conclusion: str | None = None, /, **values: Any) -> Any:
        """Return the right side of the theorem's `conclusion` (default: the headline) on `values`."""
        return self.theorem.result(conclusion, **values)

    @property
    def is_classifier(self) -> bool:
        return self.kind in (*CLASSIFIERS, "voting")

    @property
    def rtol(self) -> float:
        if self.kind in ADDITIVE + LOGISTIC + LASSO + LOGIT:  # These are fitted by iteration.
            return LOOSE_RTOL
        return DEFAULT_RTOL * (10 if "spline" in self.kind else 1)

    @cached_property
    def limits(self) -> TreeLimits:
        return detect_limits(self.factory, self.kind)

    @cached_property
    def has_full_trees(self) -> bool:
        """Whether an ensemble's members are fully grown, in which case each prediction is the y of a row."""
        x = np.arange(120.0)
        problem = build_problem(x[:, None], np.sqrt(x), [[0]], n_estimators=1, random_state=0)
        return bool(np.abs(self.predict(problem, problem.X)[:, None] - problem.y).min(axis=1).max() <= 1e-5)

    def fit(self, problem: Problem) -> EstimatorAdapter:
        if time.monotonic() > self.deadline:
            raise DeadlineExceeded
        if "m" in problem.keywords and not self._has_parameter("m"):
            raise LawSkipped("needs the keyword m")
        self.limits.admit_problem(problem, self.notes)
        return EstimatorAdapter(self.factory, problem, self.is_classifier, self.limits.repeat_count)

    def _has_parameter(self, name: str) -> bool:
        with suppress(ValueError):  # A compiled class may have no signature.
            return name in inspect.signature(self.factory).parameters
        return False

    def predict(self, problem: Problem, at: Array) -> Array:
        return self.fit(problem).predict(at)

    def predict_each(self, problem: Problem, responses: Array, at: Array) -> Array:
        """Return the predictions at the points `at` (rows) after fitting each column of `responses`."""
        return np.column_stack([self.predict(problem.replace(y=y), at) for y in responses.T])

    def compute_weights(self, problem: Problem, at: Array) -> Array:
        """Return the weight of each response in the predictions at `at`, from fits to unit vectors."""
        return self.predict_each(problem, np.eye(problem.n), at)

    def assert_equal(
        self, quantity: str, actual: Any, expected: Any, scale: Any = 1, at: Any = None, rtol: float = 0
    ) -> None:
        """Raise `PropertyViolation` unless `actual` is finite and within `rtol` × `scale` of `expected`."""
        actual, expected = np.broadcast_arrays(np.squeeze(actual), np.squeeze(expected))
        is_wrong = actual != expected
        if expected.dtype.kind in "fiu":
            size, zero = np.maximum(scale, np.abs(expected)), 1e-12 * scale
            is_wrong = ~(np.abs(actual - expected) / size <= (rtol or self.rtol))
            actual, expected = (np.where(np.abs(each) < zero, 0, each) for each in (actual, expected))
        _raise_first(quantity, is_wrong, actual, lambda index: format_value(expected[index]), at)

    def assert_predictions(self, problem: Problem, at: Array, expected: Any, quantity: str) -> None:
        """Fit `problem`, and assert that the predictions at the points `at` equal `expected`."""
        self.assert_equal(quantity, self.predict(problem, at), expected, problem.scale, at)

    def assert_between(
        self, quantity: str, actual: Any, low: Any, high: Any, scale: float = 1, at: Any = None
    ) -> None:
        """Raise `PropertyViolation` unless `actual` is in [`low`, `high`], up to the tolerance × `scale`."""
        actual, low, high = np.broadcast_arrays(*map(np.squeeze, (actual, low, high)))
        is_wrong = ~((actual >= low - self.rtol * scale) & (actual <= high + self.rtol * scale))
        _raise_first(quantity, is_wrong, actual, lambda index: _format_range(low[index], high[index]), at)

    def check_magnitudes(self, check: PowerCheck, template: str, powers: tuple[int, int, int]) -> None:
        """Run `check(power)`, and report the first failing power, which `template` describes.

        `powers` are a mild one, the last required one, and an extreme one, at which a failure is only noted.
        """
        mild, required, extreme = powers
        check(mild)
        for passed, power in ((mild, (mild + required) // 2), ((mild + required) // 2, required)):
            if failure := _bisect_failure(check, template, passed, power):
                raise failure
        if (key := f"extreme {extreme > 0}") not in self.notes:
            try:
                if failure := _bisect_failure(check, template, required, extreme):
                    self.notes[key] = f"Past what the law demands, one input {failure.magnitude}."
            except EstimatorRaised as error:
                self.notes[key] = f"Past what the law demands, {error}."


def _bisect_failure(check: PowerCheck, template: str, passed: int, power: int) -> PropertyViolation | None:
    """Return the violation of `check` nearest to the power `passed`, or None if it holds at `power`."""

    def format_power(power: int) -> str:
        return template.format(f"2^{power} ≈ {2.0**power:.2g}" if abs(power) > 10 else f"{2.0**power:g}")

    failure, probe = None, power
    while abs(power - passed) > (1 if failure else 0):
        try:
            check(probe)
            passed = probe
        except PropertyViolation as violation:
            failure, power = violation, probe
        except EstimatorRaised as error:
            raise EstimatorRaised(f"with {format_power(probe)}, {error}") from None
        probe = (passed + power) // 2
    if failure:
        failure.magnitude = f"holds with {format_power(passed)} and fails with {format_power(power)}"
    return failure


def _format_range(low: float, high: float) -> str:
    if np.isinf(low) or np.isinf(high):
        return f"at most {format_value(high)}" if np.isinf(low) else f"at least {format_value(low)}"
    return " to ".join(dict.fromkeys([format_value(low), format_value(high)]))


def _raise_first(quantity: str, is_wrong: Array, actual: Array, format_expected: Any, at: Any) -> None:
    """Raise `PropertyViolation` for the first true entry of `is_wrong`, naming its point in `at`."""
    if is_wrong.any():
        index = np.unravel_index(is_wrong.argmax(), is_wrong.shape)
        if at is not None:
            quantity += f" at x = {format_value(at[index[0] if index and len(at) > 1 else 0])}"
        elif index:
            quantity += f", entry {', '.join(str(i + 1) for i in index)}"
        raise PropertyViolation(quantity, format_expected(index), format_value(actual[index]))


type Check = Callable[[LawContext, Problem], None]


class RegisteredLaw(NamedTuple):
    check: Check
    get_strategy: Callable[[str], ProblemStrategy]
    weight: float


LAWS: dict[str, RegisteredLaw] = {}


def register_law(
    id: str, weight: float = 1, base: Any = STRATEGIES.get, **changes: Any
) -> Callable[[Check], Check]:
    """Register the check of law `id`, on `base(kind)` with `changes`. `weight` scales its example count."""
    if id in LAWS or id not in {entry.id for entry in ENTRIES}:
        raise ValueError(f"id must name a law of the catalogue that has no check yet, got id={id!r}.")

    def register_check(check: Check) -> Check:
        LAWS[id] = RegisteredLaw(check, lambda kind: base(kind).replace(**changes), weight)
        return check

    return register_check
