"""Stage 1, extract: from files to words, formulas, headings and `assume` comments, with source offsets.

Code and comments are left out as each format specifies, includes are followed, and macros are expanded.
Anything else that may hold maths and is not read becomes a `Skipped` block.
"""
