# The helper functions of the rules in algorithm_selection.smk.


def table_key(kind, name):
    """Return the config key of a table, whose `kind` is `tables` or `new_tables`."""
    return f"algorithm_selection.{kind}.{name}"


def load_table_configs():
    """Return each table's section of the config by its key, with the path of its file resolved."""
    table_configs = {CANCER: None}  # The cancer data comes with scikit-learn, and has no section.
    for kind, tables in (("tables", SELECTION.tables), ("new_tables", SELECTION.new_tables)):
        for name, table in tables.items():
            key = table_key(kind, name)
            file = configuration.find_file(key, table.file)
            table_configs[key] = table.model_dump() | {"file": file}
    return table_configs


def load_configured_taxonomy():
    """Return the built-in taxonomy, extended by the config's file if it names one."""
    if not SELECTION.taxonomy:
        return load_taxonomy()
    file = configuration.find_file("algorithm_selection.taxonomy", SELECTION.taxonomy)
    return load_taxonomy(file)
