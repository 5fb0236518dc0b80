"""Untrusted model construction. `search` verifies each candidate with `semantics` before returning it."""
