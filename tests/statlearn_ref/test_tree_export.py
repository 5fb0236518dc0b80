from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from statlearn_ref import RandomForestRegressor, TreeClassifier, TreeRegressor, export_text, plot_tree

FRAME = pd.DataFrame({"shelf": ["bad", "bad", "bad", "good", "good", "good"], "$price$": [1, 2, 8, 1, 2, 8]})
SALES = [2, 2, 0, 9, 9, 9]


def test_export_text_names_columns_and_levels():
    model = TreeRegressor().fit(FRAME.replace("good", "top"), SALES)
    lines = export_text(model).replace("!= top", "== bad").replace("== top", "!= bad").splitlines()
    start = lines.index("shelf == bad")
    assert lines[start + 1 : start + 3] == ["|   $price$ <= 5: 2 (2 rows)", "|   $price$ > 5: 0 (1 row)"]
    assert len(lines) == 4
    assert "shelf != bad: 9 (3 rows)" in lines


def test_export_text_truncates_at_max_depth():
    model = TreeClassifier().fit([[0], [1], [2], [3]], list("aaab"))
    assert export_text(model) == "x0 <= 2.5: a 100% (3 rows)\nx0 > 2.5: b 100% (1 row)"
    assert export_text(model, max_depth=0) == "all rows: a 75% (4 rows, ...)"


@pytest.mark.parametrize(
    ("x", "expected"), [([2004, 2005], "2004.5"), ([1.00001, 1.00003, 1.00005], "1.00002")]
)
def test_export_text_adds_digits_that_distinguish_thresholds(x, expected):
    assert f"x0 <= {expected}:" in export_text(TreeRegressor().fit(np.c_[x], np.arange(len(x))))


@pytest.mark.parametrize("function", [export_text, plot_tree])
def test_export_rejects_invalid_arguments(function):
    with pytest.raises(NotFittedError):
        function(TreeRegressor())
    with pytest.raises(TypeError, match="estimators_"):
        function(RandomForestRegressor(2).fit(FRAME, SALES))
    with pytest.raises(ValueError, match="feature_names has 1 entries"):
        function(TreeRegressor().fit(FRAME, SALES), feature_names=["a"])


@pytest.mark.parametrize("has_axes", [False, True])
def test_plot_tree_draws_every_node_without_overlap(has_axes):
    rng = np.random.default_rng(0)
    model = TreeRegressor(max_leaf_nodes=9).fit(rng.normal(size=(99, 2)), rng.normal(size=99))
    ax = plt.subplots()[1] if has_axes else None
    ax = plot_tree(model, feature_names=["$a^$", "a long column name"], ax=ax)
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    plt.close(ax.figure)
    assert len(boxes) == 17
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
