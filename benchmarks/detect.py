"""The plain scripts that a user would write in place of `featpop detect`.

pyarrow reads the detector's columns, the library predicts, and pyarrow writes. The models have the
detector's features and settings.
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

LIGHTGBM = """
import sys, lightgbm, numpy, pyarrow, pyarrow.csv as csv
model, file, *columns = sys.argv[1:]
table = csv.read_csv(file, convert_options=csv.ConvertOptions(include_columns=columns))
scores = lightgbm.Booster(model_file=model).predict(numpy.column_stack(table.columns))
csv.write_csv(pyarrow.table({"score": scores, "attack": scores > 0.5}), sys.stdout.buffer)
"""

# Like featpop, it asks the neighbours only where the tree and the forest disagree.
CCAID = """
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


def plain_popularity(model: Path, file: Path, training: Path, saved: Path) -> list[Any]:
    """The command. Its model is trained 1:1 on the study's file, and kept in `saved`."""
    detector = load(model)

    def columns(path: Path) -> list[str]:
        return [detector.read_settings.open(path).header[at] for at in _places(detector, path)]

    flows = pd.read_csv(training)
    attack = ~flows[detector.read_settings.label].isin(detector.read_settings.normal)
    rows = flows.groupby(attack).sample(attack.value_counts().min(), random_state=0)
    learner = lightgbm.LGBMClassifier(verbose=-1).fit(rows[columns(training)], attack[rows.index])
    learner.booster_.save_model(saved)
    return [sys.executable, "-c", LIGHTGBM, saved, file, *columns(file)]


def plain_ccaid(model: Path, file: Path, saved: Path) -> list[Any]:
    """The command. Its models are trained on the detector's own rows, and kept in `saved`."""
    detector = load(model)
    vote, classifier = detector.engine, detector.classifier
    assert isinstance(vote, Vote)
    assert classifier
    voters = DecisionTreeClassifier(), RandomForestClassifier(), KNeighborsClassifier()
    attacks = vote.rows[vote.attack]
    bagging = BaggingClassifier(RandomForestClassifier(), len(classifier.forest.roots) // 100)
    models = [voter.fit(vote.rows, vote.attack) for voter in voters]
    features = zip(_places(detector, file), detector.preparation.features, strict=True)
    columns = {f"f{at}": feature.categories for at, feature in features}
    saved.write_bytes(pickle.dumps([*models, bagging.fit(attacks, classifier(attacks)), columns]))
    return [sys.executable, "-c", CCAID, saved, file]


def _places(detector: Detector, path: Path) -> list[int]:
    at = positions(detector.read_settings.open(path), detector.read_settings.format)
    return [at[name] for name in detector.preparation.names]
