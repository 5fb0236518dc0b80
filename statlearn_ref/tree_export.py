"""A fitted tree as indented text and as a Matplotlib diagram."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from statlearn_ref._utils.parameters import check_integer
from statlearn_ref._utils.validation import check_fitted, get_column_names
from statlearn_ref.tree import BaseTree, TreeClassifier, TreeRegressor

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FONT_SIZE = 10.0
CHARACTER_WIDTH, LEVEL_HEIGHT = 0.66, 5.0  # In multiples of the font size.


class _NodeLabel(NamedTuple):
    """The text of a displayed node. `conditions` lead to its left and right child; a leaf has none."""

    node: int
    depth: int
    condition: str
    conditions: tuple[str, ...]
    prediction: str
    row_count: str


def export_text(
    tree: TreeRegressor | TreeClassifier,
    *,
    feature_names: Sequence[str] | None = None,
    max_depth: int | None = None,
    precision: int = 4,
) -> str:
    """Return the rules of a fitted tree, one line per node, indented by depth.

    A leaf shows its prediction, the predicted class's proportion, and its number of training rows.

    Args:
        tree: A fitted tree, such as a member of a forest's `estimators_`.
        feature_names: A name for each column of X. The default is the data frame's names, or x0, x1, ...
        max_depth: The depth at which a subtree is shown as one line, marked "...". None shows all nodes.
        precision: The number of significant digits. A threshold gets more if the tree has a different
            threshold on the same column that would print alike.

    Examples:
        >>> tree = TreeRegressor(max_depth=1).fit([[1], [2], [3], [4]], [0, 1, 5, 6])
        >>> print(export_text(tree, feature_names=["age"]))
        age <= 2.5: 0.5 (2 rows)
        age > 2.5: 5.5 (2 rows)
    """
    root, *labels = _iter_labels(tree, feature_names, max_depth, precision)
    lines = []
    for label in labels or [root]:
        outcome = "" if label.conditions else f": {label.prediction} ({label.row_count})"
        lines.append("|   " * (label.depth - 1) + label.condition + outcome)
    return "\n".join(lines)


def plot_tree(
    tree: TreeRegressor | TreeClassifier,
    *,
    feature_names: Sequence[str] | None = None,
    max_depth: int | None = None,
    precision: int = 4,
    ax: Axes | None = None,
) -> Axes:
    """Draw a fitted tree and return the axes. A row goes left where a node's condition holds.

    It needs Matplotlib: `pip install "statlearn-ref[plot]"`.

    Args:
        tree: A fitted tree.
        feature_names: A name for each column of X, as in `export_text`.
        max_depth: The depth at which a subtree is drawn as one node, marked "...". None draws all nodes.
        precision: The number of significant digits, as in `export_text`.
        ax: The axes to draw on, to which the font is scaled. None creates a figure of a size to fit.
    """
    import matplotlib.pyplot as plt

    labels = list(_iter_labels(tree, feature_names, max_depth, precision))
    texts = {
        label.node: label.conditions[0] if label.conditions else f"{label.prediction}\n{label.row_count}"
        for label in labels
    }
    x, left = _compute_positions(labels, texts, tree), tree.tree_.left.tolist()
    width, depth = 2 * x[0], max(label.depth for label in labels)
    size_in_fonts = width * CHARACTER_WIDTH, (depth + 1) * LEVEL_HEIGHT
    if ax is None:
        inches = [min(size * MAX_FONT_SIZE / 72, 40) for size in size_in_fonts]
        ax = plt.figure(figsize=(inches[0], inches[1])).add_axes((0, 0, 1, 1))
    points = np.multiply(ax.get_window_extent().size, 72 / ax.figure.dpi)
    font_size = min(MAX_FONT_SIZE, *(points / size_in_fonts))
    color, background = plt.rcParams["text.color"], plt.rcParams["axes.facecolor"]
    for node, y, _, conditions, *_ in labels:
        for child in range(left[node], left[node] + len(conditions)):
            ax.plot([x[node], x[child], x[child]], [y + 0.45, y + 0.45, y + 1], color=color, linewidth=0.8)
        if conditions:
            ax.plot([x[node]] * 2, [y, y + 0.45], color=color, linewidth=0.8)
        box = {"boxstyle": "round", "facecolor": background, "edgecolor": color if conditions else "C0"}
        ax.text(x[node], y, texts[node], size=font_size, ha="center", va="center", bbox=box, parse_math=False)
    ax.set(xlim=(0, width), ylim=(depth + 0.5, -0.5))
    ax.set_axis_off()
    return ax


def _compute_positions(labels: list[_NodeLabel], texts: dict[int, str], tree: BaseTree) -> dict[int, float]:
    """Return each node's horizontal centre, in characters. Subtrees occupy disjoint intervals."""
    left = tree.tree_.left.tolist()
    widths = {node: _compute_width(text) for node, text in texts.items()}
    parents = [label.node for label in labels if label.conditions]
    for node in reversed(parents):
        widths[node] = max(widths[node], widths[left[node]] + widths[left[node] + 1])
    centres = {0: widths[0] / 2}
    for node in parents:
        centres[left[node]] = centres[node] - widths[left[node] + 1] / 2
        centres[left[node] + 1] = centres[node] + widths[left[node]] / 2
    return centres


def _compute_width(text: str) -> float:
    """Return the number of characters in the longest line of `text`, plus a margin."""
    return max(map(len, text.splitlines())) + 2


def _iter_labels(
    tree: BaseTree, feature_names: Sequence[str] | None, max_depth: int | None, precision: int
) -> Iterator[_NodeLabel]:
    """Yield a label for each node of `tree` down to `max_depth`, in preorder."""
    if not isinstance(tree, BaseTree):
        raise TypeError(
            f"tree must be a TreeRegressor or a TreeClassifier, got a {type(tree).__name__}. "
            "For an ensemble, pass one of its estimators_."
        )
    check_fitted(tree)
    depth_limit = math.inf if max_depth is None else check_integer(max_depth, "max_depth", 0)
    conditions = _format_conditions(tree, feature_names, check_integer(precision, "precision"))
    arrays, pending = tree.tree_, [(0, 0, "all rows")]
    while pending:
        node, depth, condition = pending.pop()
        value, count = arrays.value[node], arrays.n_rows[node]
        if isinstance(tree, TreeClassifier):
            prediction = f"{tree.classes_[value.argmax()]} {value.max():.0%}"
        else:
            prediction = _format_number(value[0], precision)
        children = conditions.get(node, ()) if depth < depth_limit else ()
        suffix = ", ..." if node in conditions else ""
        row_count = f"{count} {'row' if count == 1 else 'rows'}{suffix}"
        yield _NodeLabel(node, depth, condition, children, prediction, row_count)
        pending += reversed([(int(arrays.left[node]) + i, depth + 1, c) for i, c in enumerate(children)])


def _format_conditions(
    tree: BaseTree, feature_names: Sequence[str] | None, precision: int
) -> dict[int, tuple[str, ...]]:
    """Return the conditions for the left and the right child of each split node of `tree`."""
    names = get_column_names(tree) if feature_names is None else list(feature_names)
    if len(names) != tree.n_features_in_:
        raise ValueError(f"feature_names has {len(names)} entries, but X had {tree.n_features_in_} columns.")
    features = [(name, level) for j, name in enumerate(names) for level in tree.categories_.get(j, [None])]
    arrays, conditions = tree.tree_, dict[int, tuple[str, ...]]()
    for feature, (name, level) in enumerate(features):
        nodes = (arrays.is_split & (arrays.feature == feature)).nonzero()[0].tolist()
        if level is not None:
            conditions |= dict.fromkeys(nodes, (f"{name} != {level}", f"{name} == {level}"))
            continue
        thresholds, digits = set(arrays.threshold[nodes]), precision
        while len({_format_number(threshold, digits) for threshold in thresholds}) < len(thresholds):
            digits += 1
        for node in nodes:
            threshold = _format_number(arrays.threshold[node], digits)
            conditions[node] = f"{name} <= {threshold}", f"{name} > {threshold}"
    return conditions


def _format_number(value: float, digits: int) -> str:
    """Return `value` to `digits` significant digits, or more to keep its integer part and a half unit."""
    if 1 <= abs(value) < 1e15:
        digits = max(digits, len(str(int(abs(value)))) + (value % 1 == 0.5))
    return f"{value:.{digits}g}"
