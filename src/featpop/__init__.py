"""Find the few features that detect many kinds of cyberattack, and how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featpop.api import load_detector, read, run
    from featpop.learners.logitboost import LogitBoost
    from featpop.learners.normal_profile import NormalProfile
    from featpop.report.results import Results
    from featpop.selection.selector import FeaturePopularity

__version__ = "0.5.0"
__all__ = [
    "FeaturePopularity",
    "LogitBoost",
    "NormalProfile",
    "Results",
    "load_detector",
    "read",
    "run",
]

_MODULE_BY_NAME = {
    "FeaturePopularity": "selection.selector",
    "LogitBoost": "learners.logitboost",
    "NormalProfile": "learners.normal_profile",
    "Results": "report.results",
    "load_detector": "api",
    "read": "api",
    "run": "api",
}
"""The module within `featpop` that defines each public name."""


def __getattr__(name: str) -> Any:
    """Import a public name on first use.

    Every job imports this package, and few of them need scikit-learn, which is slow to import.
    """
    if name in __all__:
        return getattr(import_module(f"featpop.{_MODULE_BY_NAME[name]}"), name)
    raise AttributeError(f"module 'featpop' has no attribute {name!r}")
