"""Exact values: rationals and their extensions, random variables and matrices. Independent of terms."""
