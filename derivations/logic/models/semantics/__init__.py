"""Trusted evaluation of terms and statements in a model. Every verdict depends on this package."""
