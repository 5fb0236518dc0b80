"""Stage 3, segment: from blocks to sections of sentences, whose formulas are chains with a role.

Every relation sign of a display ends up in a chain, or in a condition written beside one.
"""
