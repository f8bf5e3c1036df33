"""The study's answer in sentences."""

from featpop.studies.popularity.results import Results


def summary(results: Results) -> str:
    name = results.loosest("paper")
    origin = "Synthetic demo data. " if results.synthetic else ""
    features = ", ".join(results.features(name)) or "none"
    return f"{origin}Popular features ({results.title(name)}): {features}\n"
