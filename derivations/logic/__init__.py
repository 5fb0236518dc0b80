"""Terms, the kernel that proves and the models that refute."""
