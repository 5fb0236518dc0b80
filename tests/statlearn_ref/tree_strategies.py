"""Hypothesis strategies for comparing trees and ensembles with their listings."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays


def create_integer_arrays(shape, minimum, maximum):
    """Return a strategy for float arrays of `shape` whose entries are independently drawn integers."""
    return arrays(float, shape, elements=st.integers(minimum, maximum), fill=st.nothing())


@st.composite
def draw_regression_rows(draw, max_features=3):
    """Return (X, y). X has repeated values; a fixed jitter in y keeps different partitions from tying."""
    row_count = draw(st.integers(1, 25))
    X = draw(create_integer_arrays((row_count, draw(st.integers(1, max_features))), -6, 6))
    jitter = np.random.default_rng(0).uniform(-0.5, 0.5, row_count)
    return X, draw(create_integer_arrays(row_count, -9, 9)) + jitter


@st.composite
def draw_labelled_rows(draw, max_classes=3):
    """Return (X, y), where y has integer labels that include 0 and 1."""
    row_count = draw(st.integers(2, 25))
    X = draw(create_integer_arrays((row_count, draw(st.integers(1, 3))), -6, 6))
    return X, np.r_[0, 1, draw(create_integer_arrays(row_count - 2, 0, max_classes - 1))].astype(int)
