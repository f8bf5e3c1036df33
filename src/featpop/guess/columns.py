"""Make the table of column roles, which says what each column of some files is, and why.

Built-in formats and unknown tables go through the same steps. A column gets its role from the first
of these that says anything about it:

1. The user's options or config, and then the format.
2. Its values.
3. Its name.

A column about which they say nothing is a feature.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype

from featpop.arrays import Times
from featpop.data.ingest.layout import ColumnLayout, ReadSettings
from featpop.data.splitting.groups import are_known
from featpop.guess.names import (
    names_destination,
    names_end_time,
    names_measurement,
    names_source,
    role_by_name,
)
from featpop.guess.roles import ColumnRole, Role, doubt
from featpop.guess.values import RowFacts, role_by_values, share_of_common_ports
from featpop.io.times import EARLIEST, are_zoned, seconds

ColumnRoles = dict[str, ColumnRole]
"""The role of each column, by the format's name for the column."""

PLAIN_FEATURE = ColumnRole(Role.FEATURE, "neither its values nor its name mark it as anything else")


def stated_roles(layout: ColumnLayout, read_settings: ReadSettings) -> ColumnRoles:
    """Return the roles that the read settings and their format state, in the order of the columns.

    A column that is only listed in `drop` has no stated role.
    """
    file_format = read_settings.format
    kept = {layout.find(name, file_format) for name in read_settings.keep}
    dropped_by_format = {layout.find(name, file_format) for name in file_format.drop}
    times = {layout.find(name, file_format) for name in read_settings.time or file_format.time}
    other_labels = {*layout.normal_where, *layout.background_where, *file_format.label}
    by_format = f"the format {file_format.name} says so"

    def stated_by(key: str) -> str:
        return f"data.{key} names it" if getattr(read_settings, key) else by_format

    def role_of(name: str) -> ColumnRole | None:
        if name == layout.label:
            return ColumnRole(Role.LABEL, "it gives each row its class")
        if name in layout.features:
            if name in kept:
                return ColumnRole(Role.FEATURE, "data.keep names it")
            return ColumnRole(Role.FEATURE, by_format) if name in file_format.features else None
        if name in layout.groups or name in file_format.addresses:
            return ColumnRole(Role.ADDRESS, stated_by("groups"))
        if name in times:
            return ColumnRole(Role.TIME, stated_by("time"))
        if name == layout.port:
            return ColumnRole(Role.PORT, stated_by("port"))
        if name in other_labels:
            return ColumnRole(Role.OTHER_LABEL, "it says which rows are normal")
        if name in file_format.leaks:
            return ColumnRole(Role.UNUSED, file_format.leaks[name])
        if name in dropped_by_format or (file_format.only_features and not file_format.knows(name)):
            named = role_by_name(name)
            role = named.role if named and not named.in_doubt else Role.UNUSED
            return ColumnRole(role, f"the format {file_format.name} leaves it out")
        if name in file_format.features:
            return ColumnRole(Role.UNUSED, "data.drop lists it")
        return None

    return {name: role for name in layout.at if (role := role_of(name))}


def guessed_roles(sample: pd.DataFrame, rows: RowFacts) -> ColumnRoles:
    """Return the role that its values, or else its name, give each column of a sample.

    If `rows` lacks the times, they are taken from the column that seems to hold them.
    """
    roles = {name: _guess_role(sample[name], rows) for name in sample}
    starts = time_columns(sample, roles)[:1]
    if rows.times is None and starts:
        rows = replace(rows, times=times_of(sample[starts[0]]))
        features = with_role(roles, Role.FEATURE)
        roles |= {name: _guess_role(sample[name], rows) for name in features}
    return roles


def _guess_role(column: pd.Series, rows: RowFacts) -> ColumnRole:
    """Judge a column by its values, and by its name where those settle nothing."""
    name = str(column.name)
    by_values, by_name = role_by_values(column, rows), role_by_name(name)
    if not by_values or by_values.in_doubt:
        return by_name or by_values or PLAIN_FEATURE
    # A number that is named as a measurement may have such values by chance, as a TCP window has.
    if is_numeric_dtype(column) and names_measurement(name) and not by_name:
        return doubt(by_values.reason)
    return by_values


def as_configured(guessed: ColumnRole, is_feature: bool) -> ColumnRole:
    """Return a column's role in a run, whose config decides whether it is a feature."""
    if is_feature and guessed.role != Role.FEATURE:
        return doubt(f"it seems to have the role '{guessed.role}': {guessed.reason}")
    if not is_feature and guessed.role == Role.FEATURE:
        return ColumnRole(Role.UNUSED, "data.drop lists it")
    return guessed


def with_role(roles: Mapping[str, ColumnRole], role: Role) -> list[str]:
    """Return the names of the columns that have this role."""
    return [name for name, column in roles.items() if column.role == role]


def complete_context(
    read_settings: ReadSettings, layout: ColumnLayout, sample: pd.DataFrame, roles: ColumnRoles
) -> ReadSettings:
    """Return the read settings with guesses for the groups, the times and the port.

    Nothing is guessed that the user has named, or that the format names and the file has. `roles`
    are the guessed roles of the sample's columns.
    """
    guesses: dict[str, object] = {}
    if not layout.groups:
        guesses["groups"] = _group_columns(with_role(roles, Role.ADDRESS)) or None
    if not layout.time:
        guesses["time"] = time_columns(sample, roles) or None
    if not layout.port:
        guesses["port"] = _service_port(sample[with_role(roles, Role.PORT)])
    return read_settings.model_copy(update=guesses)


def _group_columns(addresses: Sequence[str]) -> list[str]:
    """Return the source's and the destination's address, or else the first two addresses."""
    ends = [*filter(names_source, addresses)][:1] + [*filter(names_destination, addresses)][:1]
    return ends if len(set(ends)) == 2 else list(addresses[:2])


def _service_port(ports: pd.DataFrame) -> str | None:
    """Return the column of ports that tells the service: by its name, or else by its values."""
    shares = {name: share_of_common_ports(ports[name]) for name in ports if not names_source(name)}
    named = [name for name in shares if names_destination(name) or name.lower() == "port"]
    choices = named or [name for name in shares if shares[name]]
    return max(choices, key=shares.__getitem__, default=None)


def time_columns(sample: pd.DataFrame, roles: ColumnRoles) -> list[str]:
    """Return the column of the rows' start and that of their end, as far as there are any.

    Only a column that mostly holds dates counts, and only if it has more than half as many distinct
    ones as any other. Times that mean the same in every zone are preferred.
    """
    n_distinct, has_zone = {}, {}
    for name in with_role(roles, Role.TIME):
        times = times_of(sample[name])
        if are_known(times):
            n_distinct[name] = len(np.unique(times[~np.isnan(times)]))
            has_zone[name] = are_known(are_zoned(_as_cells(sample[name])).astype(int))
    names = [name for name in n_distinct if 2 * n_distinct[name] > max(2, *n_distinct.values())]
    if not names:
        return []
    # Argus's `IdleTime` holds a date too, but not that of the flow.
    start = min(
        names, key=lambda name: (names_end_time(name), "idle" in name.lower(), not has_zone[name])
    )
    ends = [
        name
        for name in names
        if name != start and names_end_time(name) and has_zone[name] == has_zone[start]
    ]
    return [start, *ends[:1]]


def times_of(column: pd.Series) -> Times:
    """Return a column's cells as seconds since 1970, with NaN for those that are no dates."""
    times = seconds(_as_cells(column))
    return np.where(times > EARLIEST, times, np.nan)


def _as_cells(column: pd.Series) -> pa.Array:
    return pa.array(column.astype("string").to_numpy(object, na_value=None), pa.string())
