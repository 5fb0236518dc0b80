import numpy as np


def compute_cv_error(model, X, y, fold_of_row):
    predictions = np.empty(len(y))
    for fold in np.unique(fold_of_row):
        test = fold_of_row == fold
        predictions[test] = model.fit(X[~test], y[~test]).predict(X[test])
    return np.mean((y - predictions) ** 2)
