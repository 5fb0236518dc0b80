"""Numerical kernels and base classes of ridge, the lasso, logistic regression and discriminant analysis."""
