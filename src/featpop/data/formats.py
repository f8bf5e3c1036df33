"""Every input format, as a declaration over the one reader."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from featpop.data import cicflowmeter


@dataclass(frozen=True)
class Format:
    label: str | None = None
    normal: tuple[str, ...] | None = None
    datasets: Mapping[str, list[str]] = field(default_factory=dict)
    rename: Callable[[str], str] = str
    drop: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    """Stored beside the features, and never fed to a model."""
    port: str | None = None
    """The column that tells which service a row went to."""
    not_negative: tuple[str, ...] = ()
    """A row with a negative value in one of these is dropped."""
    numeric: bool = False
    """Every feature is a number, and a row with a missing or infinite one is dropped."""
    meanings: Mapping[str, str] = field(default_factory=dict)


FORMATS = {
    "cic-ids2018": Format(
        label="Label",
        normal=("Benign",),
        datasets={
            "bf": ["Brute Force -Web"],
            "sql": ["SQL Injection"],
            "xss": ["Brute Force -XSS"],
        },
        rename=cicflowmeter.paper_name,
        drop=(
            *cicflowmeter.ALWAYS_ZERO,
            "Init_Win_bytes_forward",
            "Init_Win_bytes_backward",
            "Flow_Duration",
            "Flow_ID",
            "id",
            "Attempted_Category",
        ),
        context=(*cicflowmeter.IDENTIFIERS[1:], "Destination_Port", "Protocol", "Timestamp"),
        port="Destination_Port",
        not_negative=("Fwd_Header_Length", "Flow_Duration", "Flow_IAT_Min"),
        numeric=True,
        meanings=cicflowmeter.MEANINGS,
    ),
}
