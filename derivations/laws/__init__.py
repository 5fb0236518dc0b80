"""Laws: property tests that run the theorems against any estimator. The entry point is `api`."""
