"""The studies, each of which repeats one paper's experiments. No study imports another."""
