"""Local scoring: Newton's method for the logit link, with step halving. Each step is a weighted fit."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, log_expit

from statlearn_ref._additive.backfitting import AdditiveFit
from statlearn_ref._additive.terms import AdditiveTerms
from statlearn_ref._utils.types import Floats

MAX_REML_STEPS = 25  # Selecting λ at every step can cycle.
MAX_INNER_STEPS = 500
MAX_RELAXATION = 4


def fit_logit(terms: AdditiveTerms, sign: Floats, w: Floats, max_iter: int, tol: float) -> AdditiveFit:
    """Minimise the penalised deviance of the labels `sign` = 2y − 1 with weights `w`."""
    fit = _run_newton(terms, sign, w, max_iter, tol)
    if fit.is_separated and fit.roughness.any():
        # If linear terms separate the classes, curvature only adds spurious turns far from the boundary.
        linear = _run_newton(
            replace(terms, lam=np.where(terms.is_categorical, 0, np.inf)), sign, w, max_iter, tol
        )
        if linear.is_separated and (sign * linear.link).min() > 0:
            return linear
    return fit


def _run_newton(terms: AdditiveTerms, sign: Floats, w: Floats, max_iter: int, tol: float) -> AdditiveFit:
    def compute_criterion(fit: AdditiveFit) -> float:
        if (roughness := fit.roughness)[lam == np.inf].max(initial=0) > 1e-100:
            return np.inf
        return float(-2 * w @ log_expit(sign * fit.link) + np.where(lam < np.inf, lam, 0) @ roughness)

    log_odds = np.log(w[sign > 0].sum() / w[sign < 0].sum())
    floor = w.sum() / 100  # For a criterion below this, `tol` is absolute.
    link, lam, path, run_reml = np.full(len(sign), log_odds), terms.lam, [], True
    log_change, relaxation = np.zeros(len(lam)), np.ones(len(lam))
    for step in range(max_iter):
        error = expit(-sign * link)  # |y − p|, accurate even where p rounds to y.
        # Any positive weights give the same fixed point, and a lower bound keeps z finite.
        variance = np.maximum(error * np.maximum(expit(sign * link), 1e-6), 1e-30)
        system, previous = terms.build_equations(w * variance, link + sign * error / variance), lam
        lam = terms.select_lam(system, previous if step else None, has_unit_variance=True, run_reml=run_reml)
        if step > MAX_REML_STEPS:  # The λ for a given df can oscillate too: damp it at each change of sign.
            finite = (previous > 0) & (previous < np.inf) & (lam > 0) & (lam < np.inf)
            change = np.log(np.divide(lam, previous, out=np.ones(len(lam)), where=finite))
            relaxation = np.where(
                change * log_change < 0, relaxation / 2, (relaxation * 1.2).clip(max=MAX_RELAXATION)
            )
            lam[finite], log_change = (previous * np.exp(relaxation * change))[finite], change
        target = system.backfit_terms(lam, MAX_INNER_STEPS, min(tol, 1e-10), sweep_count=0)
        if step == 0:
            curves = [replace(curve, coefficients=0 * curve.coefficients) for curve in target.curves]
            fit = constant = replace(
                target, intercept=log_odds, curves=curves, link=link, theta=0 * target.theta
            )
        start = min(fit, constant, key=compute_criterion)  # At a larger λ the constant can be the better.
        before, fit = compute_criterion(start), target
        for halving_count in range(1, 70):
            if compute_criterion(fit) <= before + 1e-12 * (before + floor):
                break
            fit = _interpolate_fits(start, target, 0.5**halving_count)
        path.append(after := compute_criterion(fit))
        link_change, link = abs(target.link - link).max(), fit.link
        is_lam_stable = np.allclose(lam, previous, rtol=1e-7, atol=0) or after < tol * floor
        if is_done := bool(before - after <= tol * (after + floor) and is_lam_stable):
            break
        # Once no row is misclassified, REML would decrease λ without bound.
        is_reml_stable = np.allclose(lam[terms.is_reml], previous[terms.is_reml], rtol=0.05, atol=0)
        run_reml &= not is_reml_stable and step < MAX_REML_STEPS and float((sign * link).min()) <= 0
    # Under separation the criterion converges while the log odds diverge, or else the working weights tend
    # to 0, and with them the λ for a given df.
    is_separated = bool(link_change > 0.1 if is_done else log_change.any() and (sign * link).min() > 0)
    is_converged = is_done and fit.is_converged and not is_separated
    return replace(fit, criterion_path=path, is_converged=is_converged, is_separated=is_separated)


def _interpolate_fits(start: AdditiveFit, end: AdditiveFit, fraction: float) -> AdditiveFit:
    """Return the fit whose coefficients are `start + fraction * (end - start)`."""

    def interpolate_field[T](first: T, second: T, name: str) -> Floats:
        return np.asarray(getattr(first, name) + fraction * (getattr(second, name) - getattr(first, name)))

    pairs = zip(start.curves, end.curves, strict=True)
    curves = [replace(a, coefficients=interpolate_field(a, b, "coefficients")) for a, b in pairs]
    intercept, link, theta = (interpolate_field(start, end, name) for name in ("intercept", "link", "theta"))
    return replace(end, intercept=float(intercept), curves=curves, link=link, theta=theta)
