"""A readable NumPy reference for the methods of statistical learning."""

from statlearn_ref.adaboost import AdaBoostClassifier
from statlearn_ref.additive import AdditiveClassifier, AdditiveRegressor
from statlearn_ref.bagging import BaggingClassifier, BaggingRegressor
from statlearn_ref.bayes import BayesClassifier, bayes_error_rate
from statlearn_ref.cross_validation import CrossValidation, cross_validate
from statlearn_ref.decomposition import BiasVariance, ZeroOneBiasVariance, bias_variance
from statlearn_ref.discriminant import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from statlearn_ref.forest import RandomForestClassifier, RandomForestRegressor
from statlearn_ref.gradient_boosting import GradientBoostingRegressor
from statlearn_ref.knn import KNNClassifier, KNNRegressor, knn_loocv
from statlearn_ref.linear import LinearRegression
from statlearn_ref.logistic import LogisticRegression
from statlearn_ref.metrics import misclassification_rate, mse, r_squared, rss
from statlearn_ref.plotting import plot_bias_variance, plot_cross_validation, plot_terms
from statlearn_ref.resampling import Bootstrap, bootstrap
from statlearn_ref.shrinkage import Lasso, Ridge
from statlearn_ref.smoothing_spline import SmoothingSpline
from statlearn_ref.tree import PruningPath, TreeClassifier, TreeRegressor
from statlearn_ref.tree_export import export_text, plot_tree

__all__ = [
    "AdaBoostClassifier", "AdditiveClassifier", "AdditiveRegressor", "BaggingClassifier", "BaggingRegressor",
    "BayesClassifier", "BiasVariance", "Bootstrap", "CrossValidation", "GradientBoostingRegressor",
    "KNNClassifier", "KNNRegressor", "Lasso", "LinearDiscriminantAnalysis", "LinearRegression",
    "LogisticRegression", "PruningPath", "QuadraticDiscriminantAnalysis", "RandomForestClassifier",
    "RandomForestRegressor", "Ridge", "SmoothingSpline", "TreeClassifier", "TreeRegressor",
    "ZeroOneBiasVariance", "bayes_error_rate", "bias_variance", "bootstrap", "cross_validate", "export_text",
    "knn_loocv", "misclassification_rate", "mse", "plot_bias_variance", "plot_cross_validation", "plot_terms",
    "plot_tree", "r_squared", "rss",
]  # fmt: skip
