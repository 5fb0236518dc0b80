"""Stage 6, elaborate: from syntax to terms, once for each way in which ambiguous notation can be read.

The terms are untyped, as `derivations.notes.symbols` describes, and defined names are still names.
"""
