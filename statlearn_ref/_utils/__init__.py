"""Input validation, base classes and parallelism, shared by every estimator."""
