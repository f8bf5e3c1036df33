# The helper functions of the rules in benchmark.smk.


def network_config(wildcards):
    """Return the section of the config that describes a job's network."""
    return CONFIG.networks[NETWORKS[wildcards.network]]


def attacks_of(wildcards):
    """Return a network's attacks: the config's, or else its format's categories, if it has any."""
    network = network_config(wildcards)
    has_categories = network.file_format.optional_labels and not network.incidents
    return network.datasets or (network.file_format.datasets if has_categories else {})


def optional_labels_of(wildcards):
    """Return the labels in the format's categories, which a network's files need not all have."""
    file_format = network_config(wildcards).file_format
    if not file_format.optional_labels:
        return ()
    return tuple(label for labels in file_format.datasets.values() for label in labels)


def selector_modules(wildcards):
    """Return the modules that a job's selector imports by name."""
    selector = definition(BENCHMARK.selectors, wildcards.selector)
    if selector.source == "paper":
        return modules_of(*RANKERS)
    return modules_of("lightgbm" if selector.source == "shortlist" else selector)


def network_mb(wildcards):
    """Return about how many MB of text the files of a job's network hold."""
    network = NETWORKS[wildcards.network]
    return sum(raw_input.mb for raw_input in RAW_INPUTS.values() if raw_input.network == network)
