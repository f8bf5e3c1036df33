"""Follow the guides own-data, running and workflow in one folder, so that one run serves all."""

import re

import pytest
import yaml
from helpers import ROOT, connections, follow

DOCS = ROOT / "docs"
UP_TO_DATE = "Nothing to be done"


@pytest.mark.workflow
def test_the_guides_lead_from_a_table_to_a_report_and_control_its_run(tmp_path):
    """This is a single test, because parallel workers would each repeat a shared fixture's run."""
    flows = connections({"normal": 400, "flood": 80, "scan": 60, "upload": 4})
    flows.insert(0, "flow_id", range(1, len(flows) + 1))
    flows.rename(columns={"kind": "label"}).to_csv(tmp_path / "flows.csv", index=False)

    check_own_data(tmp_path)
    report = tmp_path / "results/flows/report.html"
    first_written = report.stat().st_mtime_ns
    check_running(tmp_path)
    check_workflow(tmp_path)
    assert report.stat().st_mtime_ns == first_written


def check_own_data(folder):
    """The page shows the real config, and its run finds the feature planted for each attack."""
    page = DOCS / "own-data.md"
    _, findings, whole_grid_plan = follow(page, folder)
    shown_config = re.search(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)[1]
    assert (folder / "my.yaml").read_text().strip() == shown_config.strip()
    assert re.search(r"flood.*rate", findings)
    assert re.search(r"scan.*flag", findings)
    assert set(yaml.safe_load((folder / "full.yaml").read_text())) == {"name", "data", "datasets"}
    assert "repeats changed from 1 to 10" in whole_grid_plan


def check_running(folder):
    """A dry run gives the reason that the page quotes, and leaves the results up to date."""
    page = DOCS / "running.md"
    limited_run, dry_run, touch, resumed_run = follow(page, folder)
    assert re.search(r"^Rule agree is due .*", page.read_text(), re.MULTILINE)[0] in dry_run
    assert "Unlocked" in resumed_run
    for output in (limited_run, touch, resumed_run):
        assert UP_TO_DATE in output


def check_workflow(folder):
    """The page's table is a target, and the rule that it explains is listed."""
    summary, single_table, rules = follow(DOCS / "workflow.md", folder)
    assert re.search(r"popularity/tables/metrics\.tex\t.*\tok\t", summary)
    assert UP_TO_DATE in single_table
    assert re.search(r"^agree \(", rules, re.MULTILINE)
