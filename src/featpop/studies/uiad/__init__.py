"""The study `uiad`: detect attacks that training never saw.

It follows Kamarudin, Maple, Watson and Safa (2017), and docs/uiad.md explains it. Its terms are:

- The *first stage* compares a row with a profile of normal traffic. The *second stage* is a boosted
  model that gives the verdict. These are the paper's terms, and not stages of the workflow.
- The first stage passes three *fields* to the second: its verdict, a distance and a summed score.
- A *kind* of attack is one label. It is *unseen* if no training row has that label.
- A *run* is one repetition of selection, training and testing, with a seed of its own.
- `counts` is a table of how many test rows of each label got each verdict.
"""
