"""Stage 5, resolve: an immutable symbol table for each section.

It rests on the declarations and on how names are written, never on whether a step would pass.
"""
