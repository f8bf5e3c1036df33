"""Compare a run with the claims of its study's paper. docs/method.md gives the tolerances."""
