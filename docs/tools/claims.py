"""Copy the verdicts of real runs into the tables of docs/reproduction.md.

    python docs/tools/claims.py results/sample results/sampling results/ccaid ...

Each folder replaces the table of each study that it holds. If a run did not have its paper's data,
the table lists the paper's claims as not testable.
"""

import re
import sys
from pathlib import Path

import pandas as pd

from featpop import studies
from featpop.report.reproduction.claims import read_paper

PAGE = Path(__file__).parents[1] / "reproduction.md"
VERDICT_WORDS = {
    "reproduced": "Reproduced",
    "differs": "**Differs**",
    "not_testable": "Not testable",
}


def untested_claims(study: str) -> pd.DataFrame:
    """Return the claims of a study's paper, in the columns of `reproduction.parquet`."""
    (claims_file,) = Path(*studies.__path__, study).rglob("reproduction.yaml")
    return pd.DataFrame(
        {
            "claim": claim.claim,
            "source": claim.source,
            "published": claim.published_text,
            "observed": "",
            "verdict": "not_testable",
        }
        for claim in read_paper(str(claims_file)).claims
    )


def markdown_table(verdicts: pd.DataFrame) -> str:
    """Return the lines of a table with a row for each claim."""
    lines = ["| Claim | Place in the paper | Published | Observed | Verdict |", "|---" * 5 + "|"]
    for row in verdicts.fillna("").itertuples():
        cells = [row.claim, row.source, row.published, row.observed, VERDICT_WORDS[row.verdict]]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    """Replace the text between each study's two marks on the page."""
    page = PAGE.read_text("utf-8")
    for folder in sys.argv[1:]:
        for file in Path(folder).glob("*/reproduction.parquet"):
            study = file.parent.name
            verdicts = pd.read_parquet(file)
            table = markdown_table(untested_claims(study) if verdicts.empty else verdicts)
            start, end = f"<!-- claims: {study} -->", "<!-- end -->"
            before, after = re.split(f"{start}.*?{end}", page, flags=re.DOTALL)
            page = f"{before}{start}\n\n{table}\n\n{end}{after}"
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
