"""The script in docs/reproduction.md that makes the 2018 sample from its public copy."""

import re

import numpy as np
import pandas as pd
from helpers import ROOT

RATES = ["Flow Byts/s", "Flow Pkts/s"]


def test_the_script_restores_the_sample(shared, tmp_path, monkeypatch):
    """The four files are made by dividing the sample, and cutting its rates to whole numbers."""
    script = re.search(r"```python\n(.*?)```", (ROOT / "docs/reproduction.md").read_text(), re.S)[1]
    sample = pd.read_csv(shared / "ids2018/sample.csv")
    damaged = sample.assign(**np.trunc(sample[RATES]))
    attacks = sample["Label"].where(sample["Label"] != "Benign").bfill().ffill()
    for attack, rows in damaged.groupby(attacks):
        rows.to_csv(tmp_path / f"{attack}.csv", index=False)
    monkeypatch.chdir(tmp_path)
    exec(script, {})
    pd.testing.assert_frame_equal(pd.read_csv("sample.csv"), sample, rtol=1e-12)
