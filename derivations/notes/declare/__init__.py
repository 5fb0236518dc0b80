"""Stage 4, declare: what comments, `--assume` files, prose and formulas say about names, in one form."""
