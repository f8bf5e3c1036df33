"""The limits at which the checks fail, and the conditions that several checks share.

The limits are the same for all data. `docs/report.md` gives the reason for each.
"""

from featpop.phrases import names
from featpop.report.copies import resting_on_copies
from featpop.studies.popularity.report.results import PopularityResults

MOSTLY_MISSED = 0.5
"""A model misses most of an attack if its recall is below this."""
MAX_RECALL_DROP = 0.1
"""The most recall that unseen hosts or later traffic may cost, compared with random rows."""
MAX_UNSEEN_ATTACK_DROP = 0.2
"""The most recall that an attack may lose when it is left out of training."""
MIN_CHOSEN_AGAIN = 0.75
"""The share of a stable list's features that a new undersample chooses again, on average."""
MAX_PLACEBO_SHARE = 0.5
"""The largest share of the list's features that the placebo may choose too."""
MAX_CONFLICTING_SHARE = 0.1
"""An attack's labels are inconsistent once this share of its rows equal a row of another label."""
FALSE_ALARM_FACTOR = 2
"""The saved detector may raise up to this multiple of the false alarms that it was set for."""
UNINFORMATIVE_LOSS = 0.5
"""An interval that allows this loss in AUC spans all from a perfect model to guessing."""
WEAK_AUC = 0.7
"""Below this AUC an attack is hardly detected, so there is nothing to explain."""

MAX_NAMED = 2
"""The most attacks whose numbers a check's evidence gives. It counts the others."""
NO_LIST = "No features were chosen, so there is nothing to test."


def copies_objection(results: PopularityResults) -> str:
    """Return why the leading list's scores cannot pass a check, or "" if copies do not matter."""
    copied = resting_on_copies(results.mean_metrics(results.tested_list))
    if copied.empty:
        return ""
    return (
        f"The result for {names(copied.index, MAX_NAMED)} rests on copies of training rows, so it"
        " cannot settle this."
    )
