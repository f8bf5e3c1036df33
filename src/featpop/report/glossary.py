"""The terms that the report defines where the reader points at them."""

DEFINITIONS = {
    "episode": "A stretch of an attack without a pause of over a minute.",
    "machine trait": (
        "A feature that describes a computer and not its behaviour, such as the initial TTL."
    ),
    "ranker": "A function or model that gives each feature a score for one attack.",
    "agreement list": (
        "The features that enough rankers have among their best for one attack. The config keys"
        " fst_a and top_n say how many rankers, and how many of their best features."
    ),
    "popularity list": (
        "The features that are on the agreement lists of enough attacks. The config key ds_a says"
        " how many."
    ),
    "screen": (
        "A permutation test that passes only the features which tell an attack from normal rows"
        " better than shuffled labels do."
    ),
    "calibrated vote": (
        "The vote among the features that pass the screen, with each score measured against"
        " shuffled labels."
    ),
    "shortlist": (
        "The few features that featpop recommends. They pass the screen, and together they"
        " detect all attacks best."
    ),
    "baseline": "An established selector, such as RFE, against which the shortlist is compared.",
    "decoy": "A shuffled copy of a real column, which a good selector does not pick.",
    "undersample": "A random choice of rows with equally many of each class.",
    "stability": (
        "How alike the lists from different rows are: 1 if they are identical, and near 0 if"
        " they are random."
    ),
    "nested protocol": (
        "The way of testing in which each fold chooses its own features on its training rows alone."
    ),
    "paper's protocol": (
        "The way of testing in which the features are chosen once on all rows, including the test"
        " rows."
    ),
    "fold": (
        "One of the splits of a cross-validation. A repeat is one whole cross-validation with"
        " its own random folds."
    ),
    "recall": "The share of an attack's rows that a model flags.",
    "false-alarm rate": "The share of normal rows that a model flags.",
    "false alarm": "A normal row that a model flags.",
    "auc": (
        "The chance that a model scores an attack row above a normal row. Guessing gives 0.5,"
        " and a perfect model 1."
    ),
    "auprc": (
        "The area under the curve of precision against recall. It is 1 for a perfect model, and"
        " near the attack's share of the rows for guessing."
    ),
    "precision": "The share of the flagged rows that are attacks.",
    "f1": "The harmonic mean of precision and recall, from 0 to 1.",
    "mcc": (
        "Matthews' correlation between the verdicts and the labels. Guessing gives 0, and a"
        " perfect model 1."
    ),
    "unseen hosts": "Test rows from pairs of hosts that have no rows in training.",
    "later traffic": "Test rows that were recorded after all training rows of their class.",
    "random rows": (
        "Test rows that are drawn at random from the same traffic as the training rows."
    ),
    "shuffled labels": (
        "Labels that are dealt out to the rows at random, so that any pattern which a method"
        " finds in them is chance."
    ),
    "placebo": (
        "A control in which harmless traffic on an attack's port is labelled as that attack."
    ),
    "give-away feature": (
        "A feature that nearly gives the label by itself, which often means that it leaks the"
        " label."
    ),
    "detector": "A saved model, with its threshold and all that is needed to read new traffic.",
    "threshold": "The score above which a detector flags a row.",
    "calibration set": "The normal rows, unseen in training, on whose scores a threshold is set.",
    "alert": (
        "A report that one host has more flagged rows than false alarms can explain. Its role says"
        " whether the host is their source or their target."
    ),
    "drift": "A difference between new traffic and the rows that a detector was trained on.",
}
"""The definition of each term in lower case. A test keeps them equal to docs/glossary.md."""
