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

_MODULES = {
    "FeaturePopularity": "selection.selector",
    "LogitBoost": "learners.logitboost",
    "NormalProfile": "learners.normal_profile",
    "Results": "report.results",
    **dict.fromkeys(["load_detector", "read", "run"], "api"),
}


def __getattr__(name: str) -> Any:
    # Imported on first use, since every job imports this package and few need scikit-learn.
    if name in __all__:
        return getattr(import_module(f"featpop.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'featpop' has no attribute {name!r}")
