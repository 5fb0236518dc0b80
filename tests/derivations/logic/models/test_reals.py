"""Tests of the enclosures of irrational numbers, against mpmath at a higher precision."""

from fractions import Fraction

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from derivations.logic.models.values import reals
from derivations.logic.models.values.errors import UndecidableError


@pytest.mark.parametrize("function", ["exp", "log", "sqrt"])
@given(value=st.fractions(Fraction(1, 1000), 1000, max_denominator=1000))
def test_enclosure_contains_exact_value(function, value):
    low, high = reals.get_enclosure(getattr(reals, function)(value))
    with mpmath.workdps(200):
        expected = getattr(mpmath, function)(mpmath.mpf(value.numerator) / value.denominator)
        low, high, slack = mpmath.mpf(str(low)), mpmath.mpf(str(high)), abs(expected) * mpmath.mpf("1e-190")
        assert low - slack <= expected <= high + slack
        assert high - low <= max(abs(expected), 1) * 1e-70


@pytest.mark.parametrize("exponent", [10**30, -(10**30)])
def test_sign_is_undecidable_outside_exponent_range(exponent):
    with pytest.raises(UndecidableError):
        (reals.exp(Fraction(exponent)) - reals.exp(Fraction(exponent + 1))).sign()
