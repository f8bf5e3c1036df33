"""Make the pictures of the README and the manual from the results of real runs.

`make pictures` runs the demo and passes its results. The other two runs need data that is not in
the repository, so their pictures are made only if their results are given too.
"""

import argparse
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parents[1]
PAGE_WIDTH = 1280
FIRST_SCREEN_HEIGHT = 565
ELEMENT_IDS = {
    "report-votes": "popularity-figure-votes",
    "report-recall": "popularity-detection",
    "report-chance": "popularity-figure-chance",
}
"""The table or figure of the demo's report that each picture shows."""


def photograph_report(report: Path) -> None:
    """Save the first screen of a report, and some of its elements, as Chromium shows them."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": PAGE_WIDTH, "height": FIRST_SCREEN_HEIGHT})
        page.goto(report.resolve().as_uri())
        page.screenshot(path=DOCS / "pictures/report.png")
        for name, element_id in ELEMENT_IDS.items():
            page.locator(f"#{element_id}").screenshot(path=DOCS / f"pictures/{name}.png")
        browser.close()


def convert_figure(figure: Path) -> None:
    """Save one of a run's figures as a PNG file of the same name."""
    target = DOCS / "pictures" / figure.stem
    subprocess.run(["pdftoppm", "-png", "-singlefile", "-r", "150", figure, target], check=True)


def main() -> None:
    """Make the pictures of the runs that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--demo", type=Path, help="the results of the demo")
    parser.add_argument("--sample", type=Path, help="the results for the 2018 sample")
    parser.add_argument("--benchmark", type=Path, help="the results of config/benchmark.yaml")
    options = parser.parse_args()
    if options.demo:
        photograph_report(options.demo / "report.html")
    if options.sample:
        convert_figure(options.sample / "popularity/figures/chance.pdf")
    if options.benchmark:
        convert_figure(options.benchmark / "benchmark/figures/critical_difference.pdf")
    method_diagram = DOCS / "method.dot"
    subprocess.run(["dot", "-Tsvg", method_diagram, "-o", DOCS / "method.svg"], check=True)


if __name__ == "__main__":
    main()
