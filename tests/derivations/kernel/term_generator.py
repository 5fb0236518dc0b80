"""Generates random terms and statements from a byte string that Hypothesis draws and shrinks.

A zero byte always selects the simplest option. Few symbols are used, to provoke name collisions and capture.
"""

from fractions import Fraction

from derivations.logic import terms as t

n, p, m = t.size("n"), t.size("p"), t.size("m", least=0)
i, j, k = t.index("i", n), t.index("j", n), t.index("k", p)
x, y, s = t.real("x"), t.real("y"), t.real("s")
U, V, W = (t.real(name, random=True) for name in "UVW")
a, b, e = t.family("a"), t.family("b", indices=2), t.family("e", random=True)
f, g = t.function("f"), t.function("g", random=True)
label, pick = t.label("L", n, random=True), t.label("c", n, indices=1)
coin = t.Symbol("C", True, t.Range(0, t.ONE))
A, B, X = t.matrix("A", n, n), t.matrix("B", n, n), t.matrix("X", n, p)
v, w, r = t.matrix("v", n), t.matrix("w", p), t.matrix("r", n, random=True)

EDGE_CASE_INDICES = [
    t.index("q", 3),
    t.index("o", 1),
    t.index("N", 9),
    t.index("l", n + 1),
    t.index("u", 2 * n),
    t.Symbol("z", False, t.Range(0, n)),
    t.Symbol("d", False, t.Range(0, m)),
    t.Symbol("h", False, t.Range(-1, p)),
]
NUMBERS = [t.as_term(value) for value in (1, 2, 0, -1, 3, Fraction(1, 2), -2, Fraction(-2, 3), 4)]
EXPONENTS = [2, 2, 3, -1, 0, 1, -2, Fraction(1, 2), Fraction(3, 2), n, m, n + 1, n * n, n * p, 2 * m, i, x]
OPS = ["=", "<", ">=", "!=", ">", "<="]


class TermGenerator:
    def __init__(self, random_bytes):
        self.byte_stream = iter(random_bytes)
        self.preferred_leaves = []

    def choose_option(self, *options):
        return options[next(self.byte_stream, 0) % len(options)]

    def choose_branch(self, *branches):
        return self.choose_option(*branches)()

    def draw_rare_flag(self):
        return self.choose_option(False, False, False, True)

    def draw_index(self):
        return (
            self.choose_option(*EDGE_CASE_INDICES)
            if self.draw_rare_flag()
            else self.choose_option(i, j, i, k)
        )

    def prefer_leaves(self, leaves, build):
        """Call `build` while `leaves` are drawn with high probability."""
        before, self.preferred_leaves = self.preferred_leaves, [*self.preferred_leaves, *leaves]
        try:
            return build()
        finally:
            self.preferred_leaves = before

    def draw_integer(self):
        bound = [leaf for leaf in self.preferred_leaves if isinstance(leaf, t.Symbol) and leaf.values]
        base = self.choose_option(*bound, *bound, i, j, t.ONE, n, k, label, pick[i], m, coin)
        if self.draw_rare_flag():
            return self.choose_option(base + 1, base - 1, 2 * base, n + 1 - base, base - j, base - 3)
        return base

    def draw_leaf(self):
        if self.preferred_leaves and self.choose_option(True, False):
            leaf = self.choose_option(*self.preferred_leaves)
            if isinstance(leaf, t.Symbol) and leaf.values:
                return self.choose_option(
                    a[leaf], e[leaf], b[leaf, self.draw_integer()], leaf, v[leaf], a[leaf]
                )
            return leaf
        return self.choose_branch(
            lambda: self.choose_option(x, y, s),
            lambda: self.choose_option(*NUMBERS),
            lambda: self.choose_option(U, V, W),
            lambda: self.choose_option(a, e, v)[self.draw_integer()],
            self.draw_integer,
        )

    def draw_term(self, depth=3):
        if depth <= 0:
            return self.draw_leaf()
        family = self.choose_option(
            *[
                lambda draw_part, depth: self.draw_leaf(),
                self._draw_arithmetic,
                self._draw_arithmetic,
                self._draw_arithmetic,
            ],
            *[
                self._draw_function,
                self._draw_indexed,
                self._draw_moment,
                self._draw_matrix_scalar,
                self._draw_calculus,
                self._draw_indexed,
            ],
        )
        return family(lambda: self.draw_term(depth - 1), depth - 1)

    def draw_smooth_term(self, depth=2):
        """Return a mostly arithmetic term, suitable for a derivative or a limit."""
        if depth <= 0:
            return self.draw_leaf()
        family = self.choose_option(
            self._draw_arithmetic,
            self._draw_arithmetic,
            self._draw_arithmetic,
            self._draw_function,
            self._draw_indexed,
        )
        return family(lambda: self.draw_smooth_term(depth - self.choose_option(1, 1, 2)), 0)

    def _draw_arithmetic(self, draw_part, depth):
        first = draw_part()
        return self.choose_branch(
            lambda: first + draw_part(),
            lambda: first * draw_part(),
            lambda: first - draw_part(),
            lambda: first * draw_part(),
            lambda: first / draw_part(),
            lambda: first ** self.choose_option(*EXPONENTS),
            lambda: first**2,
            lambda: (first * draw_part() + first) / first,
            lambda: -first,
        )

    def _draw_function(self, draw_part, depth):
        return self.choose_branch(
            lambda: self.choose_option(f, t.Abs, t.exp, t.log, t.sqrt, g)(draw_part()),
            lambda: t.Indicator(self.draw_event(depth)) * draw_part(),
            lambda: self.choose_option(t.log, t.sqrt)(
                draw_part() ** 2 * self.choose_option(1, t.exp(draw_part()), t.Abs(draw_part()))
            ),
            lambda: self.choose_option(t.Greater, t.Lesser)(draw_part(), draw_part()),
            lambda: t.exp(self.choose_option(*NUMBERS) * t.log(t.Abs(draw_part()))),
        )

    def _draw_indexed(self, draw_part, depth):
        var = self.draw_index()
        body = self.prefer_leaves([var], draw_part)
        where = (
            self.prefer_leaves([var], lambda: self.draw_event(0)) if self.choose_option(False, True) else None
        )
        return self.choose_branch(
            lambda: t.Summation(body, var, where),
            lambda: t.Summation(body * t.Indicator(t.Eq(var, self.draw_integer())), var, where),
            lambda: t.Sum(body * self.prefer_leaves([var, j], self.draw_leaf), j, var, where=where),
            lambda: t.Product(body, var, where),
            lambda: t.Maximum(body, var),
        )

    def draw_source(self):
        return self.choose_option(
            V, U, label, V**2, U + V, e[i], t.Joint((e[j],), (j,)), r, t.Joint((V, W)), x
        )

    def draw_conditioning(self):
        return self.choose_branch(
            tuple,
            lambda: (self.draw_source(),),
            tuple,
            lambda: (self.draw_source(), self.draw_source()),
            lambda: (
                *self.choose_option((), (self.draw_source(),)),
                self.prefer_leaves([U, V], lambda: self.draw_event(0)),
            ),
        )

    def _draw_moment(self, draw_part, depth):
        def draw_random_term():
            return self.prefer_leaves([U, V, e[i]], draw_part)

        return self.choose_branch(
            lambda: t.E(draw_random_term(), self.draw_conditioning()),
            lambda: t.Var(draw_random_term(), self.draw_conditioning()),
            lambda: t.Cov(draw_random_term(), draw_random_term(), self.draw_conditioning()),
            lambda: t.Pr(
                self.prefer_leaves([U, V], lambda: self.draw_event(depth)), self.draw_conditioning()
            ),
        )

    def _draw_calculus(self, draw_part, depth):
        var = self.choose_option(x, s)
        body = self.prefer_leaves(
            [var, var, f(var)],
            lambda: self.choose_branch(lambda: self.draw_smooth_term(depth + 1), draw_part),
        )
        point = self.choose_branch(lambda: var, lambda: self.choose_option(*NUMBERS), self.draw_leaf)
        return self.choose_branch(
            lambda: t.diff(body, var, at=point),
            lambda: t.integral(body, var, self.choose_option(*NUMBERS), point),
            lambda: t.diff(body, var, self.choose_option(2, 0, m, m + 1, 3), at=point),
            lambda: t.Limit(body, var, self.choose_option("infinity", "zero")),
        )

    def _draw_matrix_scalar(self, draw_part, depth):
        size = self.choose_option(n, n, p)
        return self.choose_branch(
            lambda: self.draw_matrix(t.ONE, size, depth) * self.draw_matrix(size, t.ONE, depth),
            lambda: t.Trace(self.draw_matrix(size, size, depth + 1)),
            lambda: self.draw_matrix(n, n, depth + 1)[self.draw_integer(), self.choose_option(j, 1, i, n)],
            lambda: (
                t.Norm(self.draw_matrix(n, self.choose_option(t.ONE, p), depth))
                ** self.choose_option(2, 1, 2)
            ),
        )

    def draw_matrix(self, rows, columns, depth=2):
        if (rows, columns) == t.SCALAR:
            return self.draw_term(depth - 1)
        named = [A, B, X, v, w, r, t.Ones(n), t.Ones(p), t.Identity(n), t.Identity(p), X.T * X]
        candidates = [M for M in (*named, *[M.T for M in named]) if M.shape == (rows, columns)]
        if depth <= 0:
            return self.choose_option(*candidates)

        def draw_part(rows=rows, columns=columns):
            return self.draw_matrix(rows, columns, depth - 1)

        inner = self.choose_option(n, p, t.ONE)
        over = (t.index("i", rows), t.index("j", columns))
        return self.choose_branch(
            lambda: self.choose_option(*candidates),
            lambda: draw_part(columns=inner) * draw_part(rows=inner),
            lambda: draw_part() + self.choose_option(draw_part(), -draw_part(), t.ZERO),
            lambda: self.choose_option(
                t.Mul((self.draw_leaf(), draw_part())), draw_part() / self.draw_leaf()
            ),
            lambda: draw_part(columns, rows).T,
            lambda: t.Inverse(draw_part(rows, rows)) * draw_part(),
            lambda: draw_part(rows, rows) ** 2 * draw_part(),
            lambda: t.Table(self.prefer_leaves(over, lambda: self.draw_term(depth - 1)), over),
            lambda: t.Sum(a[i] * draw_part(), i),
            lambda: t.E(draw_part(), self.draw_conditioning()),
            lambda: t.Cov(draw_part(columns=t.ONE), draw_part(columns, t.ONE), self.draw_conditioning()),
        )

    def draw_event(self, depth=1):
        draw_side = self.choose_option(self.draw_integer, lambda: self.draw_term(depth))
        relation = t.Relation(draw_side(), self.choose_option(*OPS), draw_side())
        return relation & self.draw_event(0) if self.draw_rare_flag() and self.draw_rare_flag() else relation

    def draw_statement(self, depth=2):
        if depth <= 0:
            return self.draw_event(1)
        var = self.choose_option(i, x, j, s, k)

        def draw_part():
            return self.prefer_leaves([var], lambda: self.draw_statement(depth - 1))

        def draw_path():
            return self.prefer_leaves([s], lambda: self.draw_smooth_term(2))

        def draw_random_term():
            return self.prefer_leaves([U, V, e[i]], lambda: self.draw_term(1))

        return self.choose_branch(
            lambda: self.draw_event(2),
            lambda: self.choose_option(t.ForAll, t.Exists)(var, draw_part()),
            lambda: t.Implies(draw_part(), draw_part()),
            lambda: draw_part() & draw_part(),
            lambda: t.Eq(self.draw_matrix(n, n, 1), self.choose_option(self.draw_matrix(n, n, 1), t.ZERO)),
            lambda: t.Invertible(self.draw_matrix(n, n, 1)),
            lambda: t.independent(
                draw_random_term(),
                self.choose_option(
                    draw_random_term(), t.Each(draw_random_term(), i), t.Joint((draw_random_term(), W))
                ),
            ),
            lambda: t.SameLaw((draw_random_term(),), (draw_random_term(),)),
            lambda: t.Continuous(draw_path(), s, self.draw_leaf(), self.draw_leaf(), self.draw_rare_flag()),
            lambda: t.Tends(draw_path(), s, self.choose_option("infinity", "zero"), self.draw_leaf()),
        )

    def draw_value(self, symbol):
        """Return a value to substitute for `symbol`. It often has a type that the kernel must reject."""
        if symbol.arity:
            over = (self.choose_option(s, i, x, n), y)[: symbol.arity]
            return t.Lambda(
                over,
                self.prefer_leaves(over, self.draw_integer if symbol.values else lambda: self.draw_term(2)),
            )
        if symbol.values:
            return self.choose_branch(
                self.draw_integer, lambda: self.choose_option(p, t.ONE, t.TWO, t.ZERO, n + 1, m, n * p)
            )
        if symbol.is_scalar or not set(symbol.shape) <= {n, p, t.ONE}:
            return self.draw_term(self.choose_option(0, 1, 2))
        return self.draw_matrix(*symbol.shape, 1)

    def choose_node(self, nodes):
        return self.choose_option(*sorted(nodes, key=lambda node: node.key))

    def choose_subterm(self, node):
        """Return a subterm of `node`, which may mention variables that are bound above it."""
        parts = [q for q in node.walk() if isinstance(q, t.Term) and not getattr(q, "arity", 0)]
        return self.choose_option(*parts or [x])
