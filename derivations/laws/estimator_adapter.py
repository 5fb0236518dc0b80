"""Calls the estimator under test, and converts its exceptions and malformed outputs to outcomes."""

import traceback
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from derivations.laws.outcomes import EstimatorRaised, LawSkipped, MalformedOutput
from derivations.laws.problems import Array, Problem, format_value

Factory = Callable[..., Any]

# Receives the progress messages that `isolation` documents.
observer: ContextVar[Callable[[Any], None]] = ContextVar("observer", default=lambda message: None)


def format_exception(error: BaseException) -> str:
    """Format `error` on one line, with the file and line of user code that raised it."""
    message = " ".join(str(error).split())
    text = f"{type(error).__name__}: {message:.300}" if message else type(error).__name__
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename[0] != "<"]
    if not frames or Path(frames[-1].filename).parent == Path(__file__).parent:
        return text
    return f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"


def call_guarded(name: str, function: Factory, /, *arguments: Any, **keywords: Any) -> Any:
    """Return the result of calling `function`. Re-raise its exception as `EstimatorRaised`, under `name`."""
    observer.get()(name)
    try:
        return function(*arguments, **keywords)
    except (Exception, SystemExit) as error:
        raise EstimatorRaised(f"{name} raised {format_exception(error)}") from None
    finally:
        observer.get()(None)


def validate_array(method: str, output: Any, shape: tuple[int, ...], *, labels: bool = False) -> Array:
    """Return the `output` of `method` as a finite array of `shape`; of floats, unless it holds `labels`."""
    quantity, expected = f"what {method} returns", f"an array of shape {shape}"
    try:
        values = np.array(output, dtype=None if labels else float)
    except TypeError, ValueError:
        actual = f"a {type(output).__name__} that NumPy cannot read as one"
        raise MalformedOutput(quantity, f"{expected} of numbers", actual) from None
    if values.shape != shape:
        actual = f"shape {values.shape}" if values.ndim else f"{output!r:.80}"
        raise MalformedOutput(quantity, expected, actual)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise MalformedOutput(quantity, "finite numbers", str(values[~np.isfinite(values)][0]))
    return values


class EstimatorAdapter:
    """An estimator from `factory`, fitted to `repeat_count` copies of each row of `problem`."""

    def __init__(
        self, factory: Factory, problem: Problem, is_classifier: bool, repeat_count: int = 1
    ) -> None:
        self.model = call_guarded("the factory", factory, **problem.keywords)
        self.is_classifier, self.repeat_count = is_classifier, repeat_count
        self.fit(problem)

    def fit(self, problem: Problem) -> None:
        self.labels = np.unique(problem.y)
        self.fit_arguments = problem.X.repeat(self.repeat_count, axis=0), problem.y.repeat(self.repeat_count)
        self.fit_result = call_guarded("fit", lambda: self.model.fit(*self.fit_arguments))

    def predict(self, X: Array) -> Array:
        output = call_guarded("predict", lambda: self.model.predict(X.copy()))
        return self.validate_predictions("predict", output, len(X))

    def validate_predictions(self, method: str, output: Any, count: int) -> Array:
        """Return the `output` of `method` as `count` finite numbers or training labels."""
        values = validate_array(method, output, (count,), labels=self.is_classifier)
        if not self.is_classifier:
            return values
        labels, expected = self.labels.tolist(), f"labels from {format_value(self.labels)}"
        for unknown_label in (value for value in values.tolist() if value not in labels):
            raise MalformedOutput(f"what {method} returns", expected, f"{unknown_label!r:.80}")
        return self.labels[[labels.index(value) for value in values.tolist()]]

    def call_method(self, method: str, X: Array, shape: tuple[int, ...]) -> Array:
        """Return the output of the optional `method` at `X`, validated against `shape`."""
        return validate_array(method, call_guarded(method, self.get_attribute(method), X.copy()), shape)

    def get_attribute(self, name: str) -> Any:
        """Return the estimator's attribute `name`, or skip the law if it is missing or None."""
        if (value := call_guarded(name, getattr, self.model, name, None)) is None:
            raise LawSkipped(f"needs {name}")
        return value

    def has_attribute(self, name: str) -> bool:
        return call_guarded(name, getattr, self.model, name, None) is not None
