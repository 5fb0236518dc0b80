"""Proof scripts: derivations, hypotheses and citations, checked by the kernel."""
