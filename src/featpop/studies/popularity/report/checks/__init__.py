"""The ten checks of the study's scorecard, whose criteria `docs/report.md` defines."""
