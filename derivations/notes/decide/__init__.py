"""Stage 8, decide: a verdict for each relation, from the kernel and the models.

`proved` needs a theorem under every default reading and the general typing. `refuted` needs a counterexample
under every reading and the customary typing and, unless a comment closes the context, evidence of a slip.
"""
