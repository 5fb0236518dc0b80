"""Deciding one claim without a proof script: the kernel may prove it, and the models may refute it."""
