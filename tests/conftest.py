import os
from pathlib import Path

import pytest
from helpers import ROOT

from featpop.garbage import collect_garbage_less_often

os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".numba_cache"))
os.environ.setdefault("OMP_NUM_THREADS", "1")
collect_garbage_less_often()


@pytest.fixture(scope="session")
def shared():
    """The folder of real public data, which is not part of the repository."""
    folder = Path(os.getenv("FEATPOP_TEST_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"no real data in {folder}")
    return folder


def pytest_collection_modifyitems(items):
    """Start the SLURM tests first and the quick files last, so that no worker is left alone."""
    with_workflows = {item.path for item in items if item.get_closest_marker("workflow")}
    items.sort(
        key=lambda item: (item.path.name != "test_slurm.py", item.path not in with_workflows)
    )
