"""scikit-learn's decision tree."""

from sklearn.tree import DecisionTreeClassifier

from featpop.learners.trees import Ensemble, Tree, round_down


def build(seed: int, threads: int, rows: int) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(max_depth=5, random_state=seed)


def ensemble(estimator: DecisionTreeClassifier) -> Ensemble:
    nodes = estimator.tree_
    tree = Tree(
        nodes.children_left.tolist(),
        nodes.children_right.tolist(),
        nodes.feature.tolist(),
        round_down(nodes.threshold),
        nodes.value[:, 0, 1].tolist(),
    )
    return Ensemble([tree])
