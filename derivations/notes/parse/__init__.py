"""Stage 2, parse: from TeX tokens to typed syntax nodes.

The parser records what is written beside what, and knows nothing about the names. Notation with several
readings becomes a `Choice`, unknown notation an `Opaque`, and a formula with a syntax error an `Unparsed`.
"""
