# The demo. Copy this file, edit it, and run `featpop run my.yaml`; your file replaces this one whole.
# docs/configuration.md has every key.

name: demo # results go to results/demo/
seed: 0

data:
  format: cic-ids2018
  source: demo # synthetic flows; for your own, write instead  files: [flows/*.csv]

datasets: # name: attack labels. Each is set against all the normal rows.
  Brute force: [Brute Force -Web]
  SQL injection: [SQL Injection]
  Cross-site scripting: [Brute Force -XSS]

evaluation:
  folds: 3 # the paper has 5
  repeats: 1 # the paper has 10

popularity:
  rankers: [chi2, info_gain, gain_ratio, random_forest, xgboost, catboost, lightgbm]
  top_n: 20 # the length of each ranker's list
  fst_a: [4, 5, 6, 7] # how many rankers must agree
  ds_a: [2, 3] # how many datasets must agree
  classifiers: [decision_tree, random_forest, catboost, lightgbm, xgboost]
  methods: [paper, calibrated, shortlist]
  protocols: [paper, nested]
  draws: 5 # undersamples and shuffles that measure chance; the default is 20
