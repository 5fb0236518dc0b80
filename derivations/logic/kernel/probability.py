"""Probability rules beyond the linearity of expectation."""

from derivations.logic import terms as t
from derivations.logic.kernel.errors import RuleApplicationError, require
from derivations.logic.kernel.logic import has_assumption_on
from derivations.logic.kernel.normal.dependence import Block, Part, find_blocks, is_function_of
from derivations.logic.kernel.theorem import Theorem, _derive

Sources = tuple[t.Term | t.Joint, ...]


def _collect_blocks(independence: Theorem, *nodes: t.Node) -> list[Block]:
    if not isinstance(independence.claim, t.Independent):
        raise RuleApplicationError(f"expected an Independent, got {type(independence.claim).__name__}")
    parts: tuple[Part, ...] = independence.claim.parts
    groups = [find_blocks(node, parts) for node in nodes]
    require(None not in groups, "a factor depends on a term outside the independent collection")
    return [block for group in groups for block in group or ()]


def _check_no_events(*given: t.Node) -> None:
    require(all(isinstance(item, t.Term | t.Joint) for item in given), "given must not contain events")


def factorise_mean(independence: Theorem, left: t.Term, right: t.Term, given: Sources = ()) -> Theorem:
    """Derive E[AB] = E[A] E[B], where `left` and `right` depend on different parts of `independence`."""
    _check_no_events(*given)
    require(left.is_scalar and right.is_scalar, "left and right must be scalars")
    distinct: list[t.Term] = []
    for part, i in _collect_blocks(independence, left):
        for other, j in _collect_blocks(independence, right, *given):
            if part == other:
                if i is None or j is None or i is j:
                    raise RuleApplicationError("the factors share a source")
                distinct.append(t.Indicator(t.Ne(i, j)))
    gap = t.E(t.Mul((left, right)), given) - t.E(left) * t.E(right, given)
    return _derive(t.Eq(t.Mul((*distinct, gap)), 0), independence)


def factorise_product(independence: Theorem, product: t.Product) -> Theorem:
    """Derive that the expectation of a `product` of independent factors is the product of expectations."""
    require(isinstance(product, t.Product), f"expected a Product, got {type(product).__name__}")
    var = product.var
    require(product.where is None and var not in independence.claim.free, f"{var.name} is constrained")
    require(not has_assumption_on(independence, var), f"an assumption mentions {var.name}")
    require(all(i is var for _, i in _collect_blocks(independence, product.body)), "factors share a source")
    return _derive(t.Eq(t.E(product), t.Product(t.E(product.body), var)), independence)


def transfer_mean(same_law: Theorem, body: t.Term) -> Theorem:
    """Derive that `body` has equal expectations at the two identically distributed lists of `same_law`."""
    claim = same_law.claim
    if not isinstance(claim, t.SameLaw):
        raise RuleApplicationError(f"expected a SameLaw, got {type(claim).__name__}")
    counterpart: dict[t.Node, t.Node] = dict(zip(claim.left, claim.right, strict=True))

    def replace_sources(node: t.Node) -> t.Node:
        if not node.is_random or node in counterpart:
            return counterpart[node] if node.is_random else node
        require(not isinstance(node, t.Symbol | t.MomentOperator), "body depends on a term outside same_law")
        require(claim.free.isdisjoint(node.bound), "body binds a variable of same_law")
        return node.map(replace_sources)

    return _derive(t.Eq(t.E(body), t.E(body).map(replace_sources)), same_law)


def apply_tower_rule(body: t.Term, more: Sources, less: Sources = ()) -> Theorem:
    """Derive E[E[body | more] | less] = E[body | less], where `less` is a function of `more`."""
    _check_no_events(*more, *less)
    require(all(is_function_of(item, more) for item in less), "less must be a function of more")
    return _derive(t.Eq(t.E(t.E(body, more), less), t.E(body, less)))


def interchange_sum(body: t.Term, var: t.Symbol, given: Sources = ()) -> Theorem:
    """Derive that the expectation of the sum of `body` over `var` is the sum of the expectations."""
    _check_no_events(*given)
    require(all(var not in item.free for item in given), f"given must not depend on {var.name}")
    return _derive(t.Eq(t.E(t.Sum(body, var), given), t.Sum(t.E(body, given), var)))
