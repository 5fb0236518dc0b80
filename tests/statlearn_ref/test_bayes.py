import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special, stats

from docs.listings.bayes import compute_error_rate, predict_classes
from statlearn_ref import BayesClassifier, bayes_error_rate

TABLE = np.array([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.2, 0.4, 0.4]])
X = [[0], [1], [2]]


def get_probabilities(X):
    return TABLE[X[:, 0].astype(int)]


def test_classifier_predicts_the_first_argmax_with_or_without_fit():
    assert BayesClassifier(get_probabilities).predict(X).tolist() == [0, 2, 1]
    assert BayesClassifier(get_probabilities).fit(X, [0, 0, 2]).predict(X).tolist() == [0, 2, 1]
    assert BayesClassifier(get_probabilities).fit(X, list("cab")).predict(X).tolist() == list("acb")
    assert BayesClassifier(get_probabilities, list("zyx")).fit(X, list("xyz")).predict(X).tolist() == list(
        "zxy"
    )


def test_error_rate_matches_a_discrete_distribution():
    assert bayes_error_rate(TABLE) == pytest.approx(1.3 / 3)
    assert bayes_error_rate(get_probabilities, X, [0.5, 0.25, 0.25]) == pytest.approx(0.45)
    assert bayes_error_rate([1e-30]) == 1e-30


def test_error_rate_of_two_normals_is_the_tail_probability():
    x = np.linspace(-9, 9, 20_001)
    density = stats.norm.pdf(x, -1) + stats.norm.pdf(x, 1)
    assert bayes_error_rate(lambda X: special.expit(2 * X), x, density) == pytest.approx(stats.norm.sf(1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bayes_error_rate([[0.5, 0.5], [0.5, 0.4]]), r"row 1 is \[0.5, 0.4\]"),
        (lambda: bayes_error_rate([0.5, 30]), r"between 0 and 1, but row 1 is \[30.0\]"),
        (lambda: bayes_error_rate(get_probabilities), "X=None"),
        (lambda: bayes_error_rate(lambda X: [0.5], X), "1 rows, but X has 3"),
        (lambda: BayesClassifier(get_probabilities, ["a", "b"]).predict(X), r"classes=\['a', 'b'\]"),
        (lambda: BayesClassifier(get_probabilities).fit(X, list("aab")), r"y has the labels \['a', 'b'\]"),
    ],
)
def test_invalid_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@given(arrays(int, st.tuples(st.integers(1, 9), st.integers(2, 5)), elements=st.integers(1, 20)))
def test_classifier_and_error_rate_match_the_listing(counts):
    table = counts / counts.sum(axis=1, keepdims=True)
    classifier = BayesClassifier(lambda X: X / X.sum(axis=1, keepdims=True))
    assert classifier.predict(counts).tolist() == predict_classes(table).tolist()
    assert bayes_error_rate(table) == pytest.approx(compute_error_rate(table), rel=1e-12)
