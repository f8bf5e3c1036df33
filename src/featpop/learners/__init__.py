"""The classifiers that featpop can train, and the fitted models that they give."""
