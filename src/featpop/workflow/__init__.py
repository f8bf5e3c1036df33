"""The code behind the Snakemake rules: planning jobs, running them, and recording what they did."""

from pathlib import Path

_PACKAGE_FOLDER = Path(__file__).parent
ROOT = _PACKAGE_FOLDER if (_PACKAGE_FOLDER / "Snakefile").exists() else _PACKAGE_FOLDER.parents[2]
"""The folder of the Snakefile: this package once featpop is installed, and else the checkout."""
