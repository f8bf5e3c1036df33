import io
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from featpop.config import load
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.splitting.samples import Sample
from featpop.data.store.assemble import assemble
from featpop.data.store.store import Store
from featpop.detection.file_format import to_bytes
from featpop.io.formats import load_format
from featpop.io.sources.demo import DAYS, write_day
from featpop.learners.catalog import LEARNERS
from featpop.studies.popularity.detector.training import DetectorSettings, DetectorTrainer

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests/cases"
FEATPOP = str(Path(sys.executable).with_name("featpop"))
WEB = load_format("cic-ids2018").datasets

SMALLEST = "name: mine\ndata: {files: [a.csv]}\n"
TINY = {
    "name": "tiny",
    "data": {"files": ["flows/*.csv"]},
    "datasets": {"bf": WEB["bf"], "sql": WEB["sql"]},
    "evaluation": {"folds": 2, "repeats": 1},
    "popularity": {"rankers": ["chi2", "info_gain"], "classifiers": ["catboost"], "draws": 2},
}


def loaded(tmp_path, text, **overrides):
    (tmp_path / "my.yaml").write_text(text)
    return load([tmp_path / "my.yaml"], overrides)


def need(program):
    if not shutil.which(program):
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"{program} is not installed")


def write_flows(folder):
    """Write the demo's days with one pair of hosts and one time, so that only rows can be split.

    As in the official files, only one day has the columns that identify a flow.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for number, day in enumerate(DAYS):
        file = folder / f"{day}.csv"
        write_day(day, file)
        header, *rows = (line.split(",") for line in file.read_text().splitlines())
        same = ["192.0.2.1-198.51.100.7-49152-80-6", "192.0.2.1", "198.51.100.7"]
        lines = []
        for cells in (header, *rows):
            if cells != header:
                cells = [*same, "22/02/2018 10:00:00", *cells[4:]]
            flow, source, target, time, source_port, port, protocol, *others = cells
            identifiers = [] if number else [flow, source, source_port, target]
            lines.append(",".join([*identifiers, port, protocol, time, *others]) + "\n")
        file.write_text("".join(lines))
    return sorted(folder.glob("*.csv"))


def connections(sizes, seed=0):
    """Made-up rows. Each attack stands out in its own way, and `new` as `flood` does."""
    rng = np.random.default_rng(seed)
    kind = rng.permutation(np.repeat(list(sizes), list(sizes.values())))
    table = pd.DataFrame(
        {
            "bytes": rng.integers(200, 300, len(kind)) * np.where(kind == "upload", 40, 1),
            "rate": rng.normal(4 * np.isin(kind, ["flood", "new"]), 1).round(3),
            "flag": np.where(kind == "scan", "REJ", rng.choice(["SF", "S1"], len(kind))),
            "noise": rng.normal(size=len(kind)).round(3),
            "kind": kind,
        }
    )
    return table.assign(rate=table["rate"].mask(rng.random(len(kind)) < 0.02))


def table_project(folder, study, **settings):
    """A project on made-up training and test files."""
    sizes = {"ok": 600, "flood": 120, "scan": 80, "upload": 60}
    connections(sizes).to_csv(folder / "train.csv", index=False)
    connections(sizes | {"new": 40}, seed=1).to_csv(folder / "test.csv", index=False)
    data = {"format": "table", "label": "kind", "normal": "ok"}
    data |= {"files": "train.csv", "test_files": "test.csv"}
    return Project(folder, {"name": "own", "studies": [study], "data": data, study: settings})


def nsl_kdd_store(folder, shared, **options):
    files = [[shared / f"nsl-kdd/KDD{part}+.txt.gz"] for part in ("Train", "Test")]
    return store_of(folder, *files, format="nsl-kdd", **options)


def verdicts_in(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, na_values={"score": ""})


def detected(model, file, *options):
    """What `featpop detect` prints: its table, and its messages."""
    done = subprocess.run(
        [FEATPOP, "detect", model, file, *options], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return (
        verdicts_in(done.stdout),
        done.stderr,
    )


def store_of(folder, files, test_files=(), format="cic-ids2018", label=None, attacks=(), **options):
    """Ingest and assemble, without Snakemake."""
    folder.mkdir(exist_ok=True)
    shutil.rmtree(folder / "store", ignore_errors=True)
    read_settings = ReadSettings(
        format=format, label=label or load_format(format).label[0], **options
    )
    parts = [folder / f"{at}.parquet" for at in range(len(files) + len(test_files))]
    for file, part in zip([*files, *test_files], parts, strict=True):
        ingest(file, part, read_settings, attacks)
    assemble(parts[: len(files)], parts[len(files) :], folder / "store", read_settings)
    return Store(folder / "store")


def frame_of(store):
    """Everything that a store tells a model."""
    frame = pd.DataFrame(store.take(np.arange(len(store))), columns=store.features)
    return frame.assign(label=np.asarray(store.strata["label"])[store.stratum])


def categories_of(store):
    return {own.name: own.categories for own in store.coding.features if own.categories}


def sample_of(values, attack, text=()):
    values = np.asarray(values, float)
    columns = np.arange(values.shape[1])
    names = [f"f{at:02}" for at in columns]
    return Sample.of(values, np.asarray(attack, bool), names, np.isin(columns, text))


def fit(learner, values, attack, seed, text=(), **params):
    """With the popularity paper's settings."""
    sample = sample_of(values, attack, text)
    return LEARNERS[learner].as_published().with_params(**params).fit(sample, seed)


def training(datasets, read_settings, seed=0):
    """How the popularity study trains its detector."""
    return DetectorTrainer(
        datasets,
        DetectorSettings(read_settings=read_settings, false_alarms=0.01, max_rows=5000, seed=seed),
    )


def save(path, detector):
    path.write_bytes(to_bytes(detector))
    return path


class Project:
    """A user's working directory."""

    def __init__(self, folder, config=TINY):
        self.folder, self.config, self.root, self.env = (
            folder,
            json.loads(json.dumps(config)),
            ROOT,
            {},
        )

    @property
    def results(self):
        return self.folder / "results" / self.config["name"]

    def command(self, *options):
        (self.folder / "my.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        snakemake = [sys.executable, "-m", "snakemake", "--snakefile", self.root / "Snakefile"]
        return [*snakemake, "--configfile", "my.yaml", "--cores", "2", *options]

    def run(self, *options, ok=True):
        return run(self.command(*options), self.folder, ok=ok, env=self.env)

    def import_from(self, folder):
        """Put the folder first on the path of Snakemake and its jobs."""
        paths = [str(folder), os.getenv("PYTHONPATH")]
        self.env["PYTHONPATH"] = os.pathsep.join(filter(None, paths))

    def copy_library(self, folder):
        """Run with a copy of the library, and return that package's folder, to be edited."""
        for name in ("src", "scripts", "envs"):
            shutil.copytree(ROOT / name, folder / name)
        self.import_from(folder / "src")
        return folder / "src/featpop"

    def planned(self):
        """The jobs that a run would start, by rule."""
        jobs = Counter(re.findall(r"^(?:local)?rule (\w+):", self.run("--dry-run"), re.MULTILINE))
        del jobs["all"]
        return jobs

    def read(self, name):
        return pd.read_parquet(self.results / f"{name}.parquet")

    def tables(self, study="popularity"):
        return {path.name: path.read_text() for path in (self.results / study / "tables").iterdir()}

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Project(folder, self.config)


def save_files_of(page_text, folder):
    """Save each block of a manual's page that follows the words "Save this as `NAME`"."""
    pattern = r"Save this as\s+`(.+?)`.*?```\w*\n(.*?)```"
    for name, content in re.findall(pattern, page_text, re.DOTALL):
        (folder / name).write_text(content)


def follow(page, folder, featpop=FEATPOP):
    """Do what a page of the manual says: save its files, and run its `sh` blocks."""
    text, printed = page.read_text(), []
    save_files_of(text, folder)
    path = {"PATH": f"{Path(featpop).parent}{os.pathsep}{os.environ['PATH']}"}
    for commands in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        printed.append(run(["bash", "-eo", "pipefail", "-c", commands], folder, env=path))
    return printed


def run(command, folder, ok=True, env=None):
    """Run a command, and return all that it printed."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | (env or {}),
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (done.returncode == 0) == ok, done.stdout[-5000:]
    return done.stdout
