from docs.listings.bagging import Bagging
from docs.listings.tree import Tree


class RandomTree(Tree):
    """A tree that draws √p of the p features at each node."""

    def __init__(self, rng):
        super().__init__()
        self.rng = rng

    def select_features(self, X):
        p = X.shape[1]
        return self.rng.choice(p, round(p**0.5), replace=False)


class Forest(Bagging):
    """Bagging of random trees."""

    def create_member(self):
        return RandomTree(self.rng)
