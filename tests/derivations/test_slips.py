from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest

from derivations import slips as module
from derivations.language import Eq, Example, assumption, log
from derivations.library import load_theorems
from derivations.logic.models import ExampleError, Truth
from derivations.logic.proofs.slip import NotRefutedError
from derivations.slips import get_slips

EXPECTED_SIDES = {
    "all-neighbours-predict-variance": (3, 9),
    "one-neighbour-always-interpolates": ("1/2", 0),
    "noise-term-squared": (1, 0),
    "average-equals-expectation": (0, 2),
    "test-always-above-train": (0, 1),
    "predictor-always-lowers-rss": ("2/3", "2/3"),
    "bias-grows-with-k": (1, "1/4"),
    "variance-falls-with-k": (5, "199/100"),
    "infinite-penalty-alone": (4, 2),
    "ridge-shrinks-every-coefficient": ("1/11", 0),
    "ridge-ignores-units": (8, 5),
    "useful-split-lowers-error-rate": ("1/5", "1/5"),
    "voting-always-helps": ("7/27", "1/3"),
}


def test_slip_truth_is_library_theorem():
    assert set(get_slips()) == {
        *EXPECTED_SIDES,
        "lasso-solution-unique",
        "m0-has-a-minimiser",
        "forest-is-bagging",
        "later-learners-weigh-more",
    }
    assert {slip.truth for slip in get_slips().values()} <= set(load_theorems())


@pytest.mark.parametrize("id", EXPECTED_SIDES)
def test_slip_witness_has_expected_sides(id):
    assert get_slips()[id].witness.sides == tuple(map(Fraction, EXPECTED_SIDES[id]))


def test_later_learners_slip_has_smaller_second_weight():
    model = get_slips()["later-learners-weigh-more"].witness.model
    assert model.get_truth(Eq(module.alpha[1], log(4) / 2) & Eq(module.alpha[2], log(3) / 2)) is Truth.TRUE


def test_lasso_slip_has_two_distinct_solutions():
    first, second = get_slips()["lasso-solution-unique"].witness.sides
    assert (first.rows, second.rows) == (((0,), (2,)), ((2,), (0,)))


def test_forest_slip_matches_enumeration_of_resamples():
    rows, query = [(0, 0), (0, 1), (1, 0), (1, 1)], (1, 0)

    def predict_stump(sample, feature, point):
        leaf = [row for row in sample if row[feature] == point[feature]] or sample
        return Fraction(sum(row[0] for row in leaf), len(leaf))

    def select_feature(sample):
        return min((0, 1), key=lambda k: sum((row[0] - predict_stump(sample, k, row)) ** 2 for row in sample))

    samples = list(product(rows, repeat=4))
    forest = sum(predict_stump(sample, feature, query) for sample in samples for feature in (0, 1)) / 512
    bagged = sum(predict_stump(sample, select_feature(sample), query) for sample in samples) / 256
    assert get_slips()["forest-is-bagging"].witness.sides == (forest, bagged)


def test_m0_slip_requires_proof_and_model():
    slip = get_slips()["m0-has-a-minimiser"]
    assert not slip.witness.model.sampled_clauses
    assert "zero-integral" in slip.proof.cites
    with pytest.raises(NotRefutedError, match="also assumes"):
        _ = replace(slip, hypotheses=slip.hypotheses[1:]).witness


def test_slip_witness_rejects_invalid_example():
    slip = get_slips()["predictor-always-lowers-rss"]
    with pytest.raises(NotRefutedError, match="the claim holds"):
        _ = replace(slip, example=Example({module.y: [1, 0, 2], module.x: [-1, 0, 1]})).witness
    with pytest.raises(NotRefutedError, match="no model"):
        _ = replace(slip, hypotheses=(*slip.hypotheses, assumption("large", module.y[1] > 5))).witness
    with pytest.raises(ExampleError, match="not exactly true"):
        _ = replace(slip, remarks=(Eq(module.c, 1),)).witness
