"""The densities of named distributions, such as N(x; μ, σ²), with their supports."""

import re
from collections.abc import Callable
from typing import NamedTuple

from derivations.logic import terms as t
from derivations.logic.printing.latex_printer import INDEX_PLACEHOLDER
from derivations.logic.terms import Node, Term, get_head_symbol
from derivations.notes.elaborate.gamma import build_binomial, build_factorial, build_gamma, require_positive
from derivations.notes.symbols import build_uninterpreted

PI = t.real(r"\pi")
HALF = t.ONE / 2


class Distribution(NamedTuple):
    """`build_density` takes the point and `parameter_count` parameters.

    `convention` is the word for the last parameter, where several distributions share their `names`.
    `variants` matches prose that suggests another distribution of the same name.
    """

    names: str
    parameter_count: int
    build_density: Callable[..., Term]
    convention: str = ""
    is_discrete: bool = False
    variants: str = "multivariate"


def restrict_support(value: Term, quantity: Term) -> Term:
    """Return a term that is `value` where `quantity` ≥ 0, and has that as a side condition."""
    template = rf"({INDEX_PLACEHOLDER}\ \text{{for}}\ {INDEX_PLACEHOLDER}\ge 0)"
    return build_uninterpreted(template, [value, quantity])


_SUPPORT = get_head_symbol(restrict_support(t.ONE, t.ONE)).name


def count_support_bounds(density: Term) -> int:
    return sum(isinstance(node, t.Apply) and node.head.name == _SUPPORT for node in density.walk())


def expand_support(node: Node) -> Node:
    is_restricted = isinstance(node, t.Apply) and node.head.name == _SUPPORT
    return require_positive(*node.inputs, is_strict=False) if is_restricted else node  # type: ignore[attr-defined]


def build_beta(a: Term, b: Term) -> Term:
    return build_gamma(a) * build_gamma(b) / build_gamma(a + b)


def _build_normal(x: Term, mean: Term, variance: Term) -> Term:
    return t.exp(-((x - mean) ** 2) / (2 * variance)) / t.sqrt(2 * PI * variance)


def _build_gamma_density(x: Term, shape: Term, rate: Term) -> Term:
    return restrict_support(rate**shape / build_gamma(shape) * x ** (shape - 1) * t.exp(-rate * x), x)


def _build_exponential(x: Term, rate: Term) -> Term:
    return restrict_support(rate * t.exp(-rate * x), x)


def _build_beta_density(x: Term, a: Term, b: Term) -> Term:
    return restrict_support(restrict_support(x ** (a - 1) * (1 - x) ** (b - 1) / build_beta(a, b), x), 1 - x)


NORMAL, GAMMA, EXPONENTIAL = "N|Normal|Norm|Gaussian", "Gam|Gamma|Ga", "Exp|Expo|Exponential"
DISTRIBUTIONS = (
    Distribution(NORMAL, 2, _build_normal, "variance"),
    Distribution(NORMAL, 2, lambda x, mean, s: _build_normal(x, mean, s**2), "deviation"),
    Distribution(NORMAL, 2, lambda x, mean, tau: _build_normal(x, mean, 1 / tau), "precision"),
    Distribution(GAMMA, 2, _build_gamma_density, "rate"),
    Distribution(GAMMA, 2, lambda x, shape, scale: _build_gamma_density(x, shape, 1 / scale), "scale"),
    Distribution(EXPONENTIAL, 1, _build_exponential, "rate"),
    Distribution(EXPONENTIAL, 1, lambda x, scale: _build_exponential(x, 1 / scale), "scale"),
    Distribution("Bet|Beta", 2, _build_beta_density),
    Distribution(
        "Bern|Bernoulli|Ber",
        1,
        lambda x, p: restrict_support(restrict_support(p**x * (1 - p) ** (1 - x), x), 1 - x),
        is_discrete=True,
    ),
    Distribution(
        "Bin|Binom|Binomial",
        2,
        lambda x, n, p: build_binomial(n, x) * p**x * (1 - p) ** (n - x),
        is_discrete=True,
    ),
    Distribution(
        "Poisson|Poiss?|Po", 1, lambda x, mean: mean**x * t.exp(-mean) / build_factorial(x), is_discrete=True
    ),
    Distribution(
        "U|Unif|Uniform",
        2,
        lambda x, a, b: restrict_support(restrict_support(1 / (b - a), x - a), b - x),
        variants="discrete|integer|multivariate",
    ),
    Distribution(r"\\chi2|ChiSq", 1, lambda x, k: _build_gamma_density(x, k / 2, HALF)),
)
SIGMA = r"\\sigma(_[^^]*)?"


class Convention(NamedTuple):
    """Patterns for the prose that names a convention, and for parameters that `imply` it or `allow` it."""

    words: str
    imply: str = "(?!)"
    allow: str = ".*"


CONVENTIONS = {
    "variance": Convention(
        r"\bvariances?\b", r".*\^\{(2|-1)\}|1", rf"(?!({SIGMA}|\\tau|\\beta|\\lambda)$).*"
    ),
    "deviation": Convention(r"\bdeviations?\b", allow=SIGMA),
    "precision": Convention(r"\bprecisions?\b", allow="(?!)"),
    "rate": Convention(r"\brates?\b", r"(\\lambda|b)(_.*)?"),
    "scale": Convention(r"\bscale\b|\b(?:with|of|has|have) mean\b"),
}


def find_distributions(name: str, parameter_count: int) -> list[Distribution]:
    return [d for d in DISTRIBUTIONS if d.parameter_count == parameter_count and re.fullmatch(d.names, name)]


def find_default_convention(options: list[Distribution], spelling: str, prose: str) -> int | None:
    """Return the index of the one option that `prose` names or the last parameter's `spelling` implies."""
    conventions = [CONVENTIONS[option.convention] for option in options]
    if options[0].convention == "variance" and re.fullmatch(conventions[0].imply, spelling):
        return 0
    candidates = [
        position
        for position, convention in enumerate(conventions)
        if re.search(convention.words, prose) or re.fullmatch(convention.imply, spelling)
    ]
    is_clear = len(candidates) == 1 and re.fullmatch(conventions[candidates[0]].allow, spelling)
    return candidates[0] if is_clear else None
