"""Additive models: `backfitting` on `reduced_rank` or `full_rank` terms, and `local_scoring` for the logit.

`reml` selects λ and `knot_selection` the knots. Throughout, each column's range is the unit of x.
"""
