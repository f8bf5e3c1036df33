"""The plain scripts that a user would write in place of `featpop detect`.

In each script, pyarrow reads the detector's columns, a library predicts, and pyarrow writes the
verdicts. The models have the detector's features and settings.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import lightgbm
import pandas as pd
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from featpop.data.ingest.layout import positions
from featpop.detection.detector import Detector
from featpop.detection.engines import Vote
from featpop.detection.file_format import load

LIGHTGBM_SCRIPT = """
import sys, lightgbm, numpy, pyarrow, pyarrow.csv as csv
model, file, *columns = sys.argv[1:]
table = csv.read_csv(file, convert_options=csv.ConvertOptions(include_columns=columns))
scores = lightgbm.Booster(model_file=model).predict(numpy.column_stack(table.columns))
csv.write_csv(pyarrow.table({"score": scores, "attack": scores > 0.5}), sys.stdout.buffer)
"""

# Like featpop, this script asks the neighbours only where the tree and the forest disagree.
CCAID_SCRIPT = """
import pickle, sys, numpy, pyarrow, pyarrow.compute as pc, pyarrow.csv as csv
tree, forest, neighbours, bagging, columns = pickle.load(open(sys.argv[1], "rb"))
table = csv.read_csv(sys.argv[2], csv.ReadOptions(autogenerate_column_names=True), None,
                     csv.ConvertOptions(include_columns=list(columns)))
x = numpy.column_stack([pc.index_in(table[name], pyarrow.array(known)).fill_null(-1) if known
                        else table[name] for name, known in columns.items()]).astype("f4")
share = forest.predict_proba(x)[:, 1]
attack, types = share > 0.5, numpy.full(len(x), "", object)
tied = attack != tree.predict(x)
attack[tied] = neighbours.predict(x[tied])
types[attack] = bagging.predict(x[attack])
csv.write_csv(pyarrow.table({"score": share, "attack": attack, "type": types}), sys.stdout.buffer)
"""


def plain_popularity_command(
    detector_file: Path, test_file: Path, training_file: Path, model_file: Path
) -> list[Any]:
    """Train LightGBM on a detector's features, and return the command that scores `test_file`.

    The model learns from a 1:1 undersample of `training_file`, and is saved as `model_file`.
    """
    detector = load(detector_file)
    flows = pd.read_csv(training_file)
    is_attack = ~flows[detector.read_settings.label].isin(detector.read_settings.normal)
    undersample = flows.groupby(is_attack).sample(is_attack.value_counts().min(), random_state=0)
    X = undersample[_feature_headers(detector, training_file)]
    y = is_attack[undersample.index]
    lightgbm.LGBMClassifier(verbose=-1).fit(X, y).booster_.save_model(model_file)
    columns = _feature_headers(detector, test_file)
    return [sys.executable, "-c", LIGHTGBM_SCRIPT, model_file, test_file, *columns]


def plain_ccaid_command(detector_file: Path, test_file: Path, model_file: Path) -> list[Any]:
    """Train scikit-learn's models like a CCAID detector's, and return the command that uses them.

    The models learn from the rows that the detector holds, and are pickled as `model_file`.
    """
    detector = load(detector_file)
    vote = detector.engine
    type_classifier = detector.classifier
    assert isinstance(vote, Vote)
    assert type_classifier
    voters = [
        voter.fit(vote.rows, vote.attack)
        for voter in (DecisionTreeClassifier(), RandomForestClassifier(), KNeighborsClassifier())
    ]

    attack_rows = vote.rows[vote.attack]
    n_forests = len(type_classifier.forest.roots) // 100  # A forest has 100 trees by default.
    bagging = BaggingClassifier(RandomForestClassifier(), n_forests)
    bagging.fit(attack_rows, type_classifier(attack_rows))

    # pyarrow names the columns of a file without a header f0, f1 and so on.
    features = zip(
        _feature_positions(detector, test_file), detector.preparation.features, strict=True
    )
    categories_by_column = {f"f{position}": feature.categories for position, feature in features}
    model_file.write_bytes(pickle.dumps([*voters, bagging, categories_by_column]))
    return [sys.executable, "-c", CCAID_SCRIPT, model_file, test_file]


def _feature_positions(detector: Detector, path: Path) -> list[int]:
    """Return the position of each of the detector's features among the columns of a file."""
    position_of = positions(detector.read_settings.open(path), detector.read_settings.format)
    return [position_of[name] for name in detector.preparation.names]


def _feature_headers(detector: Detector, path: Path) -> list[str]:
    """Return the name that a file's header gives each of the detector's features."""
    header = detector.read_settings.open(path).header
    return [header[position] for position in _feature_positions(detector, path)]
