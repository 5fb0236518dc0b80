"""Stage 7, infer: the shape and the randomness of each name in one step and its hypotheses.

What the notes leave undeclared is inferred twice. The general typing assumes as little as it can, and a proof
under it is a proof. The customary typing follows the usual spellings; a proof under it is conditional,
and a counterexample must be one under it.
"""
