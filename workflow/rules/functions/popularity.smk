# The helper functions of the rules in popularity/evaluation.smk.


def method_sets(protocol):
    """Return the values that the wildcard `methods` takes under this protocol.

    Under the paper's protocol, the paper's lists have jobs of their own, so that the paper's tables
    do not wait for the shortlist.
    """
    if protocol != "paper" or not HAS_PAPER_TABLE:
        return ["every"]
    return ["published", "added"] if METHODS_EVALUATED["added"] else ["published"]


def evaluated_classifier(wildcards):
    """Return the definition of the classifier that a job evaluates."""
    return definition(POPULARITY.classifiers, wildcards.classifier)


def nested_list_names(wildcards):
    """Return the lists that a job evaluates under the nested protocol: each method's loosest."""
    methods = METHODS_EVALUATED[wildcards.methods]
    return [ListName.loosest(method, FST_A, DS_A) for method in methods if method != "all"]


def score_files(protocol, method_set):
    """Return the outputs of `evaluate` for a protocol and one value of the wildcard `methods`."""
    paths = []
    for classifier, batches in REPEAT_BATCHES.items():
        paths += expand(
            rules.evaluate.output.scores,
            classifier=classifier,
            protocol=protocol,
            methods=method_set,
            fold=range(FOLDS),
            batch=range(len(batches)),
        )
    return paths


def all_score_files():
    """Return the outputs of all jobs of `evaluate`."""
    paths = []
    for protocol in POPULARITY.protocols:
        for method_set in method_sets(protocol):
            paths += score_files(protocol, method_set)
    return paths
