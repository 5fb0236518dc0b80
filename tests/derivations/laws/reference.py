"""Everything in `statlearn_ref` that has laws, by kind."""

from functools import partial

import statlearn_ref as ref

REFERENCE = [
    ("least-squares", ref.LinearRegression),
    ("ridge", ref.Ridge),
    ("lasso", ref.Lasso),
    ("logistic", ref.LogisticRegression),
    ("lda", ref.LinearDiscriminantAnalysis),
    ("qda", ref.QuadraticDiscriminantAnalysis),
    ("knn-regressor", ref.KNNRegressor),
    ("knn-classifier", ref.KNNClassifier),
    ("smoothing-spline", ref.SmoothingSpline),
    ("additive", ref.AdditiveRegressor),
    ("tree-regressor", ref.TreeRegressor),
    ("bagging", ref.BaggingRegressor),
    ("forest", ref.RandomForestRegressor),
    ("adaboost", ref.AdaBoostClassifier),
    ("gradient-boosting", ref.GradientBoostingRegressor),
    ("tree-classifier", ref.TreeClassifier),
    ("voting", ref.BaggingClassifier),
    ("voting", ref.RandomForestClassifier),
    ("logistic-additive", ref.AdditiveClassifier),
    ("bayes-classifier", ref.BayesClassifier),
    ("bayes-error-rate", ref.bayes_error_rate),
    ("bias-variance", ref.bias_variance),
    ("cross-validation", partial(ref.cross_validate, ref.LinearRegression())),
    ("bootstrap", ref.bootstrap),
]
