"""The study `ccaid`: select features with three rankers, detect attacks, and name their type.

It follows Ogwara, Petrova and Yang (2022), and docs/ccaid.md explains it. These terms recur:

- A row's *category* is `normal`, or the dataset that holds its label. That dataset is also called
  the attack's *type*.
- The *binary engine* tells attack rows from normal rows. The *multi-class engine* names an attack
  row's type. The *chain* gives the multi-class engine the rows that the binary engine flags.
- `rows` is a table as in `featpop.data.store.categories`. Its column `part` names each row's
  subset: `train`, `test` or `validation`.
- `counts` is a table of how many test rows of each label got each verdict.
"""

FEATURE_SETS = ("all", "selected")
"""The sets of features on which every model is trained: all of them, and those of HEFSM."""
