"""Machine-checked derivations of statistical learning theory."""
