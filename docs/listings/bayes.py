def predict_classes(probabilities):
    """Return the most probable class. probabilities[i, j] is Pr(Y = j | X = x_i)."""
    return probabilities.argmax(axis=1)


def compute_error_rate(probabilities):
    return 1 - probabilities.max(axis=1).mean()
