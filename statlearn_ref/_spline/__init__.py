"""The smoothing spline in O(n), as the posterior mean of an integrated Wiener process.

`problem` is the interface, and `search` selects λ for it. The other modules are their numerical kernels.
"""
