"""Independent computations of expected values: exact noise, spline bases and greedy trees."""
