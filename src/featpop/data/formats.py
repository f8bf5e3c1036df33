"""Every input format, as a declaration over the one reader."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from featpop.data import cicflowmeter, iscx2012, nsl_kdd


@dataclass(frozen=True)
class Format:
    label: str | None = None
    normal: tuple[str, ...] | None = None
    normal_suffix: str | None = None
    """A label that ends so counts as normal, unless a dataset names it."""
    datasets: Mapping[str, list[str]] = field(default_factory=dict)
    optional_labels: tuple[str, ...] = ()
    """Labels that a dataset may name although no row has them."""
    columns: tuple[str, ...] = ()
    """The columns of a file without a header. No others are ever features."""
    rename: Callable[[str], str] = str
    drop: tuple[str, ...] = ()
    drop_constant: bool = False
    context: tuple[str, ...] = ()
    """Stored beside the features, and never fed to a model."""
    port: str | None = None
    """The column that tells which service a row went to."""
    size: str | None = None
    """The feature that tells how many bytes were sent."""
    sender: str | None = None
    """The column that tells who sent them."""
    not_negative: tuple[str, ...] = ()
    """A row with a negative value in one of these is dropped."""
    numeric: bool = False
    """Every feature is a number, and a row with a missing or infinite one is dropped."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    container: str | None = None
    """What its files are, if they are no tables."""


_CIC = Format(
    label="Label",
    normal=("Benign",),
    normal_suffix="attempted",
    rename=cicflowmeter.paper_name,
    drop=(
        "Init_Win_bytes_forward",
        "Init_Win_bytes_backward",
        "Flow_Duration",
        "Flow_ID",
        "Attempted_Category",
        "id",
        "index",
        "rownames",
    ),
    context=(*cicflowmeter.IDENTIFIERS[1:], "Destination_Port", "Protocol", "Timestamp"),
    port="Destination_Port",
    size="Total_Length_of_Fwd_Packets",
    not_negative=("Fwd_Header_Length", "Flow_Duration", "Flow_IAT_Min"),
    numeric=True,
    meanings=cicflowmeter.MEANINGS,
)

FORMATS = {
    "cic-ids2018": replace(
        _CIC,
        datasets={
            "bf": ["Brute Force -Web"],
            "sql": ["SQL Injection"],
            "xss": ["Brute Force -XSS"],
        },
        drop=(*cicflowmeter.ALWAYS_ZERO, *_CIC.drop),
    ),
    # The corrected releases fill some of the columns that the first ones left at zero.
    "cic-ids2017": replace(_CIC, drop_constant=True),
    "nsl-kdd": Format(
        label="class",
        normal=("normal",),
        datasets=nsl_kdd.CATEGORIES,
        optional_labels=tuple(label for own in nsl_kdd.CATEGORIES.values() for label in own),
        columns=(*nsl_kdd.FEATURES, "class", "difficulty"),
        rename=nsl_kdd.own_name,
        drop=("difficulty",),
        port="service",
        size="src_bytes",
    ),
    "iscx2012": Format(
        label="Tag",
        normal=("Normal",),
        datasets={"attack": ["Attack"]},
        columns=(*iscx2012.FEATURES, "Tag"),
        rename=iscx2012.own_name,
        port="destinationPort",
        size="totalSourceBytes",
        sender="source",
        container="xml",
    ),
    "pcap": Format(
        label="label",
        normal=("normal",),
        drop=("time", "server", "server_port"),
        port="server_port",
        size="ether_size",
        sender="ip_source",
        container="capture",
    ),
    "table": Format(drop_constant=True),
}
