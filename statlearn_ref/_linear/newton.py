"""Newton's method for the logistic log-likelihood, with step halving and detection of separation."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from statlearn_ref._linear.base import compute_gram_factor
from statlearn_ref._utils.types import Floats

MAX_NEWTON_STEPS = 200
MAX_HALVING_COUNT = 60
SEPARATED_MARGIN = 20  # Under complete separation, iterate until every log odds is beyond this.


@dataclass(frozen=True)
class LogitSolution:
    """The last iterate. `information_root` is the triangular R with RᵀR = ZᵀWZ, minus the Hessian."""

    coefficients: Floats
    information_root: Floats
    loss: float
    step_count: int
    is_converged: bool
    is_separated: bool


def maximize_likelihood(signed_Z: Floats, weights: Floats, start: Floats) -> LogitSolution:
    """Minimise Σ wᵢ log(1 + exp(−mᵢ)) over θ, from `start`, where the margins are m = `signed_Z` θ.

    Row i of `signed_Z` is (2yᵢ − 1) zᵢ, and its columns are linearly independent. The classes separate if
    some direction raises a margin and lowers none. An iterate or a Newton step is that certificate.
    """

    def evaluate_loss(margins: Floats) -> tuple[float, Floats]:
        odds = np.exp(-np.abs(margins))  # Of the less probable class.
        return float(weights @ (np.log1p(odds) - np.minimum(margins, 0))), odds

    theta, margins = start, signed_Z @ start
    loss, odds = evaluate_loss(margins)
    if not len(theta):
        return LogitSolution(theta, np.eye(0), loss, 0, True, False)
    is_converged = is_separated = False
    for step_count in range(1, MAX_NEWTON_STEPS + 1):  # noqa: B007
        larger = 1 / (1 + odds)
        gradient = (weights * larger * np.where(margins > 0, odds, 1)) @ signed_Z
        root = compute_gram_factor(signed_Z * (np.sqrt(weights * odds) * larger)[:, None])
        step = lapack.dpotrs(root, gradient)[0]
        if not np.isfinite(step).all():
            break
        change = signed_Z @ step
        rise, fall = change.max(), -change.min()
        is_separated |= bool(margins.min() > 1e-6 or (rise > 0.1 and fall <= 1e-11 * rise))
        if is_separated:
            if margins.min() > SEPARATED_MARGIN or (margins.min() < 1 and gradient @ step < 1e-10 * loss):
                break
        elif max(rise, fall) < 1e-9 * max(1, np.abs(margins).max() / 100):
            theta, is_converged = theta + step, True
            break
        for fraction in (0.5**count for count in range(MAX_HALVING_COUNT)):
            new_loss, new_odds = evaluate_loss(new_margins := margins + fraction * change)
            if new_loss <= loss * (1 + 1e-13):
                theta, margins, loss, odds = theta + fraction * step, new_margins, new_loss, new_odds
                break
        else:
            break
    return LogitSolution(theta, root, loss, step_count, is_converged, is_separated)
