"""The feature popularity study (Zuech, Hancock and Khoshgoftaar, 2022).

The lists of features are made by `featpop.selection`. This package does everything after that:

- `given` checks the user's own lists, and `trust` collects all lists and measures their stability.
- `evaluation` cross-validates classifiers on the lists, and `comparison` tests the differences.
- `curve` varies the number of features, and `sweep` varies `top_n`.
- `audit` checks whether the models learned the attacks or something else.
- `detector` trains, tests and saves a detector on the leading list.
- `report` turns the results into sentences, tables and figures.

The *leading list* is the one that the report presents first: see `settings.Popularity`.
"""
