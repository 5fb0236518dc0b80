"""The entry point of the resolve stage. Each pass reads the formulas and returns a fuller table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from derivations.notes import conventions
from derivations.notes.conventions import is_spelled
from derivations.notes.declare.declarations import Declaration, Property, get_head
from derivations.notes.declare.densities import iter_stated_densities
from derivations.notes.declare.sections import SectionDeclarations
from derivations.notes.parse import nodes as n
from derivations.notes.parse.nodes import Syntax, get_letter, iter_names, iter_neighbors
from derivations.notes.parse.tokens import TRANSPOSE
from derivations.notes.resolve import binders
from derivations.notes.resolve.binders import Bounds
from derivations.notes.resolve.table import (
    LETTER_OPERATORS,
    MOMENTS,
    SymbolTable,
    get_superscript_label,
    split_subscript,
)
from derivations.notes.segment.chains import read_index_list
from derivations.notes.segment.roles import Role
from derivations.notes.segment.sections import Section
from derivations.notes.symbols import Key

P = Property
NAME_PROPERTIES = (P.RANDOM, P.FIXED, P.FUNCTION, P.SHAPE, P.UNINTERPRETED)
VALUE_LETTERS = frozenset("xyzXYZ")


def build_symbol_table(section: Section, declared: SectionDeclarations) -> SymbolTable:
    declarations = [
        item for item in declared if item.role is not Role.CLAIM or item.property in (P.SHAPE, P.RANDOM)
    ]
    chains = [chain for _, _, chain in section.iter_chains()]
    stated = [tree for item in declarations if item.property in (P.FORMULA, P.GOAL) for tree in item.subjects]
    guards = [guard for owner in (*declarations, *chains) for guard in owner.guards]  # type: ignore[attr-defined]
    formulas = [*stated, *(side for chain in chains for side in chain.sides), *guards]
    subjects = [
        tree for item in declarations if item.property not in (P.FORMULA, P.GOAL) for tree in item.subjects
    ]
    equations = [(c.sides[0], c.sides[1]) for c in chains if c.signs[0].text in ("=", ":=")]
    equations += [
        (tree.parts[0], tree.parts[1])
        for tree in stated
        if isinstance(tree, n.Comparison) and "=" in tree.separators[1]
    ]

    table = SymbolTable(
        prose=" ".join(sentence.text for sentence in section.sentences),
        stated_densities=() if section.comment else tuple(iter_stated_densities(section)),
        has_comment=section.comment is not None,
        options=frozenset(
            item.property for item in declarations if not item.subjects or item.property is P.CLOSED
        ),
    )
    bounds = [tree for tree in stated if isinstance(tree, n.Comparison) and tree.separators == ("", ">")]
    table = replace(
        table, positive=frozenset(str(tree.parts[0]) for tree in bounds if str(tree.parts[1]) == "0")
    )
    table = _find_indices(table, declarations, formulas, guards, equations)
    table = _find_families(table, declarations, [*subjects, *formulas])
    table = _attach_declarations(table, declarations, formulas)
    return _find_functions(table, declarations, formulas, equations)


def _find_indices(
    table: SymbolTable,
    declarations: Sequence[Declaration],
    formulas: Sequence[Syntax],
    guards: Sequence[Syntax],
    equations: Sequence[tuple[Syntax, Syntax]],
) -> SymbolTable:
    declared = {guard for item in declarations if item.property is P.INDEX for guard in item.guards}
    ranges, starts, set_indices = dict[str, Bounds](), dict[str, int](), dict[str, str]()
    uses: dict[str, list[tuple[int, Bounds]]] = {}
    indices, sizes = {"i", "j"}, {"n"}
    quotients = [node for formula in formulas for node in formula.walk() if isinstance(node, n.Quotient)]
    sizes |= {str(quotient.denominator) for quotient in quotients} & {"K"}
    for guard in guards:
        for letter in index_list.letters if (index_list := read_index_list(guard)) else ():
            assert index_list is not None
            bounds = Bounds(
                min(index_list.first, 1),
                index_list.last if guard in declared else binders.remove_offset(index_list.last),
            )
            if guard in declared:
                ranges[letter], starts[letter] = bounds, index_list.first
            uses.setdefault(letter, []).append((guard.offset, bounds))
    for item in declarations:
        counts = (
            item.details if item.property is P.SHAPE else item.subjects if item.property is P.INTEGER else ()
        )
        sizes.update(name for count in counts for name in binders.find_size_names(count))
        if item.property in (P.IDENTICAL, P.INDEPENDENT):
            letters = {
                get_letter(name)
                for tree in item.subjects
                for part in tree.walk()
                for name in iter_names(part.sub)
            }
            is_family = item.property is P.IDENTICAL and item.origin.is_comment
            indices |= {
                letter
                for letter in letters
                if is_family or (len(item.subjects) == 1 and conventions.INDEX.fullmatch(letter))
            }
    for product in (
        node for formula in formulas for node in formula.walk() if isinstance(node, n.Juxtaposition)
    ):
        for position, operator in enumerate(product.parts):
            if n.get_text(operator) == "lim" and operator.sub and operator.sub.children:
                sizes |= {str(operator.sub.children[0])} & set("NBK")
            if not binders.is_iteration(operator):
                continue
            letters_bound = binders.find_bound_letters(operator) or _guess_letters(
                product.parts[position + 1 :], indices
            )
            indices.update(set(letters_bound) - VALUE_LETTERS)
            written = binders.read_written_bounds(operator)
            if (
                written
                and get_letter(written.last) not in ("i", "j", *ranges)
                and not isinstance(written.last, n.Mark)
            ):
                for letter in letters_bound:
                    uses.setdefault(letter, []).append((operator.offset, written))
            sets = [
                item.children[1]
                for item in binders.split_conditions(operator.sub)
                if binders.get_first_sign(item) in (r"\in", r"\notin")
            ]
            set_indices |= {
                n.get_text(n.get_parts(name, n.Juxtaposition)[0]): letter
                for name in sets
                for letter in letters_bound[:1]
            }
    sizes.update(
        name
        for bounded in uses.values()
        for _, bounds in bounded
        for name in binders.find_size_names(bounds.last)
    )
    for sides in equations:
        # The K of |N| = K is a size.
        if any(
            (bar := n.get_bracket(side, ("|",)))
            and n.get_text(n.get_parts(bar.inner, n.Juxtaposition)[0]) in set_indices
            for side in sides
        ):
            sizes.update(filter(None, map(get_letter, sides)))
    indices = (indices | set(ranges) | (set(uses) - VALUE_LETTERS)) - {"", *(sizes - set(uses))}
    bounded_uses = {letter: sorted(found, key=lambda use: use[0]) for letter, found in uses.items()}
    return replace(
        table,
        indices=frozenset(indices),
        sizes=frozenset(sizes),
        declared_ranges=ranges,
        starts=starts,
        bounded_uses=bounded_uses,
        set_indices=set_indices,
    )


def _guess_letters(body: Sequence[Syntax], known: set[str]) -> list[str]:
    """Return the index of a sum that does not write one, if its body has one letter that could be it."""
    subscripts = {
        get_letter(part)
        for factor in body
        for name in iter_names(factor)
        for part in split_subscript(name.sub)
    }
    letters = sorted(filter(conventions.INDEX.fullmatch, subscripts))
    return letters if len(letters) == 1 and not known.intersection(letters) else []


def _find_families(
    table: SymbolTable, declarations: Sequence[Declaration], trees: Sequence[Syntax]
) -> SymbolTable:
    names = list(dict.fromkeys((name, name.offset) for tree in trees for name in iter_names(tree)))
    shaped = {str(name): item for item in declarations if item.property is P.SHAPE for name in item.subjects}
    families = {
        (base, count, False)
        for base, item in shaped.items()
        if (count := sum(str(size) != "1" for size in item.details))
        and not any(other.startswith(base + "_") for other in shaped)
    }
    for name, _ in names:
        below, above = split_subscript(name.sub), get_superscript_label(name.sup)
        if below and all(map(table.is_index_expression, below)):
            families.add((name.text, len(below), False))
        if above and table.is_index_expression(above):
            families.add((name.text, 1, True))
    # The k of x_{ik} is an index too, if x_{ij} is a family.
    members = [
        split_subscript(name.sub)
        for name, _ in names
        if (name.text, len(split_subscript(name.sub)), False) in families
    ]
    letters = {
        get_letter(part)
        for below in members
        for part in below
        if re.fullmatch(r"[ijkl]'*|\\ell", get_letter(part))
    }
    table = replace(table, families=frozenset(families), indices=table.indices | (letters - table.sizes))

    slots: dict[str, dict[tuple[Key, int], None]] = {}
    family_ranges: dict[tuple[Key, int], dict[Bounds, None]] = {}
    zero_based = set()
    for name, offset in names:
        resolved = table.resolve_name(name)
        for position, index in enumerate(resolved.indices):
            if get_letter(index):
                slots.setdefault(get_letter(index), {})[resolved.key, position] = None
            if bounds := table.find_nearest_bounds(get_letter(index), offset):
                family_ranges.setdefault((resolved.key, position), {})[bounds] = None
            # The first of the xᵢ₋₁ is x₀.
            if (bounds and not bounds.first) or (
                get_letter(binders.remove_offset(index)) in table.bounded_uses and str(index).endswith("-1")
            ):
                zero_based.add(name.text)
    return replace(
        table,
        slots={letter: tuple(found) for letter, found in slots.items()},
        family_ranges={slot: tuple(found) for slot, found in family_ranges.items()},
        zero_based=frozenset(zero_based),
    )


def _attach_declarations(
    table: SymbolTable, declarations: Sequence[Declaration], formulas: Sequence[Syntax]
) -> SymbolTable:
    used = {table.resolve_name(name).key for formula in formulas for name in iter_names(formula)}
    by_key: dict[Key, list[Declaration]] = {}
    commented: set[Key] = set()
    for item in declarations:
        if item.origin.is_comment and item.property is not P.SHAPE:
            commented.update(
                table.resolve_name(name).key for tree in item.subjects for name in iter_names(tree)
            )
        for name in _iter_declared_names(item) if item.property in NAME_PROPERTIES else ():
            stem, count = table.resolve_name(name).key
            keys = {(stem, count)}
            if item.property is not P.SHAPE and item.origin.is_comment and (stem, count) not in used:
                # What is listed and never written stands for its labelled and numbered forms.
                keys |= {key for key in used if re.fullmatch(re.escape(stem) + "([_^].*)?", key[0])}
            if item.property is P.RANDOM and stem.startswith(r"\bar"):
                keys.add((conventions.remove_accent(stem).partition("_")[0], 1))
            for key in keys:
                by_key.setdefault(key, []).append(item)
    return replace(
        table, declarations=by_key, commented=frozenset(commented), keys=frozenset({*used, *by_key})
    )


def _iter_declared_names(declaration: Declaration) -> Iterator[n.Name]:
    """Yield the names that `declaration` is about. A fixed f(x) brings x too, and a random one only f."""
    for subject in declaration.subjects:
        for item in n.get_parts(subject.inner, n.Listing) if isinstance(subject, n.Bracket) else (subject,):
            if declaration.property is P.FIXED and declaration.origin.is_comment:
                yield from iter_names(item)
            elif head := get_head(item):
                yield head


def _find_functions(
    table: SymbolTable,
    declarations: Sequence[Declaration],
    formulas: Sequence[Syntax],
    equations: Sequence[tuple[Syntax, Syntax]],
) -> SymbolTable:
    def get_key(name: n.Name) -> Key:
        stem, count = table.resolve_name(name).key
        return stem.rstrip("'"), count

    pairs = [pair for formula in formulas for pair in iter_neighbors(formula)]
    names = [(name, after) for name, after in pairs if isinstance(name, n.Name)]
    standalone = {get_key(name) for name, after in names if not n.get_bracket(after)}
    called = {get_key(name) for name, after in names if n.get_bracket(after, ("(",))}
    functions = {key for key in called - standalone if is_spelled(conventions.FUNCTION, key[0])}
    functions |= {key for key in called if conventions.is_word(key[0]) and key not in standalone}
    for item in declarations:
        for subject in item.subjects if item.property in NAME_PROPERTIES else ():
            if (
                (head := get_head(subject))
                and (head is not subject or item.property is P.FUNCTION)
                and head.text not in LETTER_OPERATORS.keys() - {"p"}
            ):
                functions.add(get_key(head))
    calls = set()
    for left, right in equations:
        # L(β) = … defines a function, if its arguments are names and the right side lacks L.
        head, bracket = get_head(left), n.get_bracket(left.children[-1] if left.children else None, ("(",))
        if head and bracket and head is not left and head.text not in "EV" and head.sup is None:
            are_names = all(isinstance(part, n.Name) for part in n.get_parts(bracket.inner, n.Listing))
            if are_names and head.text in "pP" and head not in n.get_parts(right, n.Juxtaposition):
                calls.add((get_key(head), bracket.inner))
            if (
                are_names
                and head.text not in (*table.sizes, "P")
                and all(name.text != head.text for name in iter_names(right))
            ):
                functions.add(get_key(head))

    e_uses = [name for name, _ in names if name.text == "e" and name.sub is None]
    is_exponential = any(name.sup and str(name.sup) not in ("2", "T", TRANSPOSE) for name in e_uses)
    is_exponential |= any(
        n.get_text(name) == "lim" or (n.get_text(name) == "log" and str(after) in ("e", "(e)"))
        for name, after in pairs
    )
    is_exponential |= any(
        str(part) in (r"\frac{1}{e}", "1 /e")
        for formula in formulas
        for part in formula.walk()
        if isinstance(part, n.Quotient | n.Juxtaposition) and len(part.children) == 2
    )
    is_e_listed = any(
        str(name) == "e"
        for item in declarations
        if item.origin.is_comment
        for tree in item.subjects
        for name in iter_names(tree)
    )
    has_moments = any(name.text in MOMENTS for name, _ in pairs)
    superscripts = [str(node.sup) for formula in formulas for node in formula.walk() if node.sup]
    table = replace(
        table,
        functions=frozenset(functions),
        calls=frozenset(calls),
        defined_functions=frozenset(
            head.text
            for left, right in equations
            if (head := get_head(left)) and head is not left and head not in right.walk()
            if head.text != r"\Gamma"
            or not (re.search(r"\d", str(left)) or re.search(r"!|\\int", str(right)))
        ),
        standalone=frozenset(standalone),
        trailing=frozenset(get_key(name) for name, after in names if after is None),
        bias_arguments=frozenset(
            after.inner for name, after in pairs if name.text == "Bias" and isinstance(after, n.Bracket)
        ),
        has_densities=any(
            name.text in ("p", "P", r"\mathrm{p}")
            and isinstance(after, n.Bracket)
            and isinstance(after.inner, n.Conditioning | n.Listing | n.Connective)
            for name, after in names
        ),
        is_e_constant=not is_e_listed and (is_exponential or all(name.sup for name in e_uses)),
        # X'X is a transpose. So is X'Y, unless X' may be a second draw of a random X.
        is_prime_transpose=any(
            name.primes
            and name.text.isupper()
            and isinstance(after, n.Name)
            and not after.primes
            and (name.text == after.text or not has_moments)
            for name, after in names
        ),
        is_t_transpose=sum(name.text == "t" for name, _ in names) == superscripts.count("t"),
        expectation_subscripts=frozenset(
            name.sub for name, _ in pairs if name.sub and name.text in (*MOMENTS, "P", r"\mathbf{E}")
        ),
    )
    transposes = (TRANSPOSE, *["T"] * ("T" not in table.sizes))
    resolved = [table.resolve_name(name) for name, _ in names]
    matrices = {
        name.key
        for name in resolved
        if conventions.remove_bold(name.stem) != name.stem
        or str(name.scripts.sup) in transposes
        or (name.scripts.primes and name.key not in functions)
    }
    shaped = {
        key
        for key, items in table.declarations.items()
        if any(item.property is P.SHAPE and set(map(str, item.details)) != {"1"} for item in items)
    }
    # An estimate has the shape of what it estimates.
    matrices |= {
        name.key
        for name in resolved
        if name.key not in shaped
        and (conventions.remove_accent(name.stem, "hat|tilde"), len(name.indices)) in shaped
    }
    return replace(table, matrices=frozenset(matrices))
