# The helper functions of the rules in sampling.smk.


def sampling_job_resources(wildcards, sizes):
    """Return the memory and time of a job of `sampling_evaluate`, given the training sizes."""
    repeats = len(SAMPLING_BATCHES[0])
    return estimate_resources(sizes, wildcards.classifier, RATIOS[wildcards.ratio], repeats)
