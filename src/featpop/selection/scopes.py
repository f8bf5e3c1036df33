"""A scope names the rows that a selection may see.

- `all`: every row. These are the lists that users are shown.
- `draw 3`: every row, undersampled anew.
- `shuffled 3`: an undersample whose labels are shuffled.
- `fold 2 4`: the training part of fold 4 in repeat 2.
"""

ALL = "all"


def fold_scope(repeat: int, fold: int) -> str:
    return f"fold {repeat} {fold}"


def kind(scope: str) -> str:
    return scope.partition(" ")[0]


def every_scope(draws: int, folds: int, repeats: int) -> list[str]:
    """With no repeats there are no folds."""
    chance = [f"{name} {draw}" for name in ("draw", "shuffled") for draw in range(draws)]
    return [ALL, *chance, *(fold_scope(r, f) for r in range(repeats) for f in range(folds))]
