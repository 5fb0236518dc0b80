"""Declarations from prose, by a small grammar of stock phrases.

A sentence is first rewritten so that each phrase has one spelling. Then each list of names takes the
properties in the words just before it and in its predicate. A negated or hedged phrase declares nothing
but `UNINTERPRETED`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from derivations.notes.conventions import get_base_letter
from derivations.notes.declare.declarations import (
    ONE,
    SAME_SIZE,
    UNKNOWN_SIZE,
    ZERO,
    Declaration,
    Origin,
    Property,
    build_moment,
    build_power,
    build_relation,
    get_head,
)
from derivations.notes.declare.relations import (
    Subjects,
    declare_distribution,
    instantiate_template,
    read_call,
    read_shape,
    read_subjects,
)
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax
from derivations.notes.segment.roles import Role, find_role
from derivations.notes.segment.sections import Sentence

P = Property
REWRITES = {
    r"\( (?:[^()@#¶]|i\.?i\.?d)* \) ?": "",
    r"independent(?:ly)?(?: ,| and)? identically[ -]distributed|i\.i\.d\.?(?: \.(?= [a-z]))?|an? "
    r"(?:iid|random) sample(?: of size [@#]\d+)?(?= from| with| of [a-z]+ \w+)": "iid",
    r"(?:identically|equally)[ -]distributed|the same distribution": "equidistributed",
    r"(?:linearly|conditionally|asymptotically|approximately|nearly|almost|roughly"
    r"|mean)[ -](\w+)(?<=independent)|independent given"
    r"|(?:asymptotically|approximately|nearly|almost|roughly|conditionally|linearly) \w+": "hedged",
    r"pairwise independent": "uncorrelated",
    r"(?:in)?dependent variables?|fixed points?|constant (?:multiple|term|function)"
    r"|normal equations?|positive (?:class|part)": "thing",
    r"(independent|uncorrelated) (?:of|from|with) (?:each other|one another)": r"\1",
    r"(independent|uncorrelated) (?:of|from|with)(?= (?:\w+ ){0,3}@)(?! mean| variance)": r"\1-of",
    r"non-?random|not random|deterministic|non-?stochastic|constants?(?! (?:variance|mean))": "fixed",
    r"(?:constant|common|the same|same|equal|finite|unknown|known|true) (mean|variance)": r"\1",
    r"expect(?:ation|ed value)": "mean expected",
    r"(?:zero[ -]mean|mean[ -]zero|mean (?:expected )?(?:of |equal to )?(?:zero|0))": "mean zero",
    r"unit[ -]variance|variance (?:of |equal to )?(?:one|1)\b(?!\.)": "variance one",
    r"(?:variance-)?covariance matrix": "variance matrix",
    r"standard deviation": "deviation",
    r"non-?negative": "nonnegative",
    r"positive[ -](?:semi-?)?definite": "definite",
    r"(?:a|an) (?:sequence|set|collection|family|pair) of|(?:draws?|drawn|sampled|copies) (?:from|of)": "",
    r"(?<=\ba )@(\d+) (?:dimensional )?|(?<=\ban )@(\d+) (?:dimensional )?|of (?:length|dimension"
    r"|size) [@#](\d+) ?": r"size\1\2\3 ",
    r"(?:assumed|taken|supposed|considered|treated|regarded|known) (?:to be|as) |(?<=are )"
    r"(?:assumed|considered) ": "",
    r"(?<=is )to have|(?<=are )to have|(?:is|are) (?:assumed|known) to have": "has",
}
GROUP = r"@\d+\b(?:(?: ,)?(?: and)?(?: the \w+)? @\d+\b(?! (?:is|has|a|an|for their|for its)\b))*"
VERB = (
    r"(?:, )?(?:which |that |each |all |both )*(?:is|are|be|has|have|with|having|follows?"
    r"|denotes?|an?|iid|independent\S*|fixed)\b"
)
COMPLEMENT = re.compile(
    r"(?:(?<!the )(?:mean|variance|deviation|matrix)(?: expected)?|(?:of|from|to|on|by|than|between"
    r"|in)(?: (?:the|each|an?|all)(?: [\w-]+){0,2})?) $"
)
MODIFIERS = re.compile(
    r"(?:(?!(?:the|an?|of|and|is|are|be|to|in|with|for|that|let|if|by|on|from|has|have|as|then) )"
    r"(?:[a-z][\w-]*|#\d+) ){1,5}$"
)
PREDICATE_END = re.compile(
    r" (?:[;¶:]|\. |(?:then|so|let|where|while|whereas|we|but|thus|hence|if|when|for)\b|, "
    r"(?:and )?the\b|(?:the \w+ )?@\d+(?: and @\d+)? (?:is|are|has|have|be|an?)\b)"
)
OBJECT = re.compile(r" (?:of|in|that|between|from|on|by|over|at|to|than|times|plus|minus|whose|under)\b")
NEGATION = re.compile(r"\b(?:not|no|never|neither|nor|necessarily|or|hedged)\b|n't\b")
UNINTERPRETED = re.compile(
    r"distribut|\b(?:normal|gaussian|uniform|exponential|poisson|binomial|bernoulli|binary|indicator|symmetric|orthogonal"
    r"|orthonormal|idempotent|diagonal|definite|projection|cent(?:e?red)|standardi[sz]ed|normali[sz]ed|unbiased|convex|concave"
    r"|linear|(?:in|de)creasing|monotone|density|exchangeable|independent|uncorrelated|iid|eigen\w+|integers?|odd|even)\b"
)
INTERPRETED = re.compile(
    r"\b(?:iid|independent|uncorrelated|equidistributed)(?:-of (?=@)|\b(?!-| of| given))"
)
FACTS = {
    r"positive": "X > 0",
    r"nonnegative": r"X \ge 0",
    r"(?<!non-)negative": "X < 0",
    r"non-?zero": r"X \ne 0",
    r"mean zero": "E[X] = 0",
    r"variance one": "Var[X] = 1",
    r"standard (?:normal|gaussian)": r"E[X] = 0 \land Var[X] = 1",
    r"bernoulli": r"X \in \{0, 1\}",
    r"symmetric(?! (?:about|around|distribution|random|function))|definite": r"X^\top = X",
    r"idempotent": "X X = X",
    r"orthogonal matri(?:x|ces)": r"X^\top X = I \land X X^\top = I",
}
MOMENTS = {"mean": "E", "variance": "Var", "deviation": "Var", "covariance": "Cov", "correlation": "Corr"}
MOMENT = rf"({'|'.join(MOMENTS)})(?: expected| matrix| vector)?s?"
NAMED_MOMENT = re.compile(
    rf"({GROUP}) (?:is|are|be|denotes?|for|as) (?:the {MOMENT} (?:of|between) (?:the "
    rf"(?:\w+ ){{0,2}})?({GROUP})|(?:their|its) {MOMENT})"
)
VALUED_MOMENT = re.compile(
    rf"the {MOMENT} (?:of|between) (?:the (?:\w+ ){{0,2}})?({GROUP}) (?:is|equals|be|by"
    rf"|as) ([@#]\d+|zero)(?= [,.;¶]| and|$)"
)


class ProseReader:
    """Reads the sentences of a section in order, since "the error" or "they" may refer back."""

    def __init__(self) -> None:
        self.trees: list[Syntax | None] = []
        self.subjects: dict[int, Subjects] = {}
        self.groups_by_noun: dict[str, str] = {}
        self.last_groups: list[str] = []

    def declare_sentence(self, sentence: Sentence) -> list[Declaration]:
        text, origin = self._rewrite_sentence(sentence), Origin(sentence.offset, sentence.end)
        groups: list[str] = []
        declarations: list[Declaration] = []

        def add_declarations(new: Iterator[Declaration], position: int) -> None:
            role = Role.CLAIM if "?" in text.split() else find_role(text[:position])
            role = (
                Role.PREMISE if role is Role.STEP or (role is Role.CASE and sentence.is_statement) else role
            )
            declarations.extend(replace(declaration, role=role) for declaration in new)

        for match in re.finditer(GROUP, text):
            before, after = text[: match.start()], text[match.end() + 1 :]
            modifiers = MODIFIERS.search(before[-200:])
            subjects = self._get_subjects(match[0])
            if modifiers:
                self.groups_by_noun[modifiers[0].split()[-1].removesuffix("s")] = match[0]
                negation = re.search(r"(not|no|n't)( \w+){0,2} $", before[: -len(modifiers[0])])
                add_declarations(
                    self._read_phrase(subjects, "not " * bool(negation) + modifiers[0], origin), match.start()
                )
            if not COMPLEMENT.search(before):
                groups.append(match[0])
                if re.match(VERB, after):
                    add_declarations(
                        self._read_phrase(subjects, PREDICATE_END.split(after)[0], origin), match.start()
                    )
            for pronoun in re.finditer(rf"\b(?:both|they|it) (?={VERB})", re.split(GROUP, after)[0]):
                add_declarations(
                    self._read_phrase(
                        self._get_subjects(" ".join(groups)),
                        PREDICATE_END.split(after[pronoun.end() :])[0],
                        origin,
                    ),
                    match.end() + pronoun.start(),
                )
        if not NEGATION.search(text):
            add_declarations(self._read_moments(text, origin), 0)
        self.last_groups = groups or self.last_groups
        return declarations

    def _rewrite_sentence(self, sentence: Sentence) -> str:
        """Return the text with @k for a formula that names something, and with references resolved."""
        base = len(self.trees)
        for formula in sentence.formulas:
            named = formula.chains[0].sides[0] if len(formula.chains) == 1 else formula.tree
            if formula.tree and named and (subjects := read_subjects(named)):
                self.subjects[len(self.trees)] = subjects
            self.trees.append(formula.tree)
        text = re.sub(
            r"#(\d+)",
            lambda m: f"{'@' if base + int(m[1]) in self.subjects else '#'}{base + int(m[1])}",
            sentence.text,
        )
        text = re.sub(r"(@\d+) s\b", r"\1", text)
        for pattern, replacement in REWRITES.items() if sentence.formulas or self.last_groups else ():
            text = re.sub(rf"(?<![\w-])(?:{pattern})", replacement, text)
        text = re.sub(
            rf"^(?:both|they|it) (?={VERB})",
            lambda m: " and ".join(self.last_groups) + " " if self.last_groups else m[0],
            " ".join(text.split()),
        )
        noun = rf"(?<!of )\b(?:the|these|this|each) (\w+?)s? (?={VERB})"
        return re.sub(noun, lambda match: self.groups_by_noun.get(match[1], match[0][:-1]) + " ", text)

    def _get_subjects(self, group: str) -> Subjects:
        parts = [self.subjects[int(number)] for number in re.findall(r"@(\d+)", group)]
        return Subjects(
            tuple(item for part in parts for item in part.items),
            tuple(g for part in parts for g in part.guards),
        )

    def _get_value(self, reference: str) -> Syntax | None:
        """Return the formula that `reference` stands for. Of μ = 2 or σ² > 0, that is the left side."""
        tree = ZERO if reference == "zero" else self.trees[int(reference[1:])]
        return tree.parts[0] if isinstance(tree, n.Comparison) else tree

    def _read_phrase(self, subjects: Subjects, phrase: str, origin: Origin) -> Iterator[Declaration]:
        """Yield what a predicate, or the words before the names, say of `subjects`."""
        items, guards = subjects
        if UNINTERPRETED.search(phrase if NEGATION.search(phrase) else INTERPRETED.sub("", phrase)):
            yield Declaration(P.UNINTERPRETED, items, origin)
        head = OBJECT.split(re.sub(r"-of (?:\w+ ){0,3}@", "-of @", phrase))[0]
        if NEGATION.search(head) or re.search(
            r"\bthe (?!\w*(?:matri|vector|function|random|fixed))(?:\w+ ){0,2}$", head + " "
        ):
            return
        adjectives = re.split(r"\b(?:with|having|has|have)\b", head)[0]
        for kind, is_present in {
            P.RANDOM: re.search(
                r"\b(?:random|iid|independent(?!-of)|uncorrelated|equidistributed|mean zero|noise"
                r"|distributed)\b",
                adjectives,
            ),
            P.FIXED: re.search(r"\bfixed\b", adjectives)
            or re.search(r"\b(?:real numbers?|scalars?)\b(?! random)", adjectives),
            P.FUNCTION: re.search(r"\bfunctions? *$", adjectives) and not re.search(r"functions? of", phrase),
            P.INDEPENDENT: re.search(r"\b(?:iid|independent)\b(?!-)", head),
            P.IDENTICAL: re.search(r"\b(?:iid|equidistributed)\b", head),
            P.INTEGER: re.search(r"\b(?:positive integers?|natural numbers?)\b", adjectives),
        }.items():
            if is_present and not (kind is P.FIXED and "random" in adjectives):
                yield Declaration(kind, items, origin, guards=guards)
        if shape := self._read_shape(adjectives):
            yield Declaration(P.SHAPE, items, origin, shape)
        formulas = [
            instantiate_template(template, X=item)
            for words, template in FACTS.items()
            if re.search(rf"\b(?:{words})\b", head if template.startswith(("E", "V")) else adjectives)
            for item in items
        ]
        for word, reference in re.findall(
            r"(?<!the )\b(mean|variance|deviation)(?: expected| vector| matrix)?s? ([@#]\d+)",
            head if head != adjectives else "",
        ):
            if value := self._get_value(reference):
                formulas += [_build_moment_equation(word, (item,), value) for item in items]
        if match := re.search(r"(?:follows?|is|are|be|iid|distributed as)(?: an?)? ([@#]\d+)", head):
            name, parameters = read_call(self._get_value(match[1]) or ZERO)
            yield from (
                declare_distribution(subjects, name, parameters, origin) if parameters and name != "f" else ()
            )
        if re.search(r"\buncorrelated\b(?!-)", head):
            formulas += [_build_uncorrelated(*pair) for pair in combinations(items, 2)]
            yield from _declare_uncorrelated_members(subjects, origin)
        for word, group in re.findall(rf"(independent|uncorrelated)-of ({GROUP})", head):
            others = self._get_subjects(group)
            for item, other in ((item, other) for item in items for other in others.items):
                if word == "uncorrelated":
                    formulas.append(_build_uncorrelated(item, other))
                elif n.get_letter(other) not in ("i", "j", "k", "n"):
                    # The brackets take each family as a whole, and say nothing of its own members.
                    pair = n.Bracket(r"\{", item), n.Bracket(r"\{", other)
                    yield Declaration(P.INDEPENDENT, pair, origin, guards=(*guards, *others.guards))
        yield from (Declaration(P.FORMULA, (formula,), origin, guards=guards) for formula in formulas)

    def _read_shape(self, words: str) -> tuple[Syntax, Syntax] | None:
        shapes = [read_shape(self.trees[int(number)]) for number in re.findall(r"(?:#|size)(\d+)", words)]
        size = re.search(r"size(\d+)", words)
        length = (self.trees[int(size[1])] if size else None) or UNKNOWN_SIZE
        if any(shapes):
            return next(filter(None, shapes))
        if re.search(r"\bvectors?\b", words):
            return (ONE, length) if "row " in words else (length, ONE)
        if re.search(r"\bmatri(?:x|ces)\b", words):
            return UNKNOWN_SIZE, SAME_SIZE if re.search(
                "square|symmetric|definite|invertible|variance", words
            ) else UNKNOWN_SIZE
        return (ONE, ONE) if re.search(r"\b(?:scalars?|(?:a|real) numbers?)\b", words) else None

    def _read_moments(self, text: str, origin: Origin) -> Iterator[Declaration]:
        """Read "v is the variance of X" and "the mean of X is 0"."""
        variables: Sequence[Syntax] = ()
        equations: list[tuple[str, Sequence[Syntax], Sequence[Syntax | None]]] = []
        for match in NAMED_MOMENT.finditer(text):
            variables = (
                self._get_subjects(match[3] or "").items
                or variables
                or self._get_subjects(" ".join(self.last_groups)).items
            )
            names = [name for name in self._get_subjects(match[1]).items if get_head(name) is name]
            # x̄ and s² are statistics of a sample, and no moments.
            if not any(re.match(r"\\(bar|hat)|[sS]$", get_base_letter(n.get_text(name))) for name in names):
                equations.append((match[2] or match[4], variables, names))
        equations += [
            (match[1], self._get_subjects(match[2]).items, [self._get_value(match[3])])
            for match in VALUED_MOMENT.finditer(text)
        ]
        for word, variables, values in equations:
            groups = (
                [tuple(variables)]
                if word in ("covariance", "correlation")
                else [(item,) for item in variables]
            )
            is_sample = any(n.get_letter(item.sub) for item in variables) and "expected" not in text
            for group, value in (
                zip(groups, values, strict=True) if len(groups) == len(values) and not is_sample else ()
            ):
                if value is not None and len(group) == 1 + (word in ("covariance", "correlation")):
                    yield Declaration(P.FORMULA, (_build_moment_equation(word, group, value),), origin)


def _build_moment_equation(word: str, variables: Sequence[Syntax], value: Syntax) -> Syntax:
    right = build_power(value, n.Numeral("2")) if word == "deviation" else value
    return build_relation(build_moment(MOMENTS[word], *variables), "=", right)


def _rename_index(node: Syntax) -> Syntax:
    return (
        replace(node, sub=n.Name("j" if str(node.sub) == "i" else "i"))
        if str(node.sub) in ("i", "j")
        else node
    )


def _build_uncorrelated(left: Syntax, right: Syntax) -> Syntax:
    return build_relation(build_moment("Cov", left, right), "=", ZERO)


def _declare_uncorrelated_members(subjects: Subjects, origin: Origin) -> Iterator[Declaration]:
    for item in subjects.items:
        if (other := _rename_index(item)) is not item and item.sub and other.sub:
            guards = (*subjects.guards, build_relation(item.sub, "!=", other.sub))
            yield Declaration(P.FORMULA, (_build_uncorrelated(item, other),), origin, guards=guards)
