"""A result of the form Y ∼ N(a, b), which is checked as far as its mean and variance."""

from operator import methodcaller

from derivations.notes.declare.relations import TILDES, iter_distribution_facts, read_call
from derivations.notes.elaborate.readings import Reading, elaborate_readings
from derivations.notes.resolve.table import SymbolTable
from derivations.notes.segment.chains import Chain


def read_moments(table: SymbolTable, chain: Chain, index: int) -> list[list[Reading]]:
    """Return the readings of each moment that link `index` of `chain` states, or none for any other link."""
    if chain.signs[index].text not in TILDES:
        return []
    # In Y ∼ N(a, b) ∼ N(c, d), both links are about Y.
    subject = next(chain.sides[k] for k, sign in enumerate(chain.signs) if sign.text in TILDES)
    return [
        elaborate_readings(table, [formula], chain.guards, methodcaller("elaborate_statement", formula))
        for formula in iter_distribution_facts(subject, *read_call(chain.sides[index + 1]))
    ]


def has_clear_variance(table: SymbolTable, chain: Chain, index: int) -> bool:
    """Return whether the last parameter after link `index` can be neither a deviation nor a precision."""
    *_, last = read_call(chain.sides[index + 1])[1]
    return any(str(part.sup) == "2" for part in last.walk()) and "precision" not in table.prose
