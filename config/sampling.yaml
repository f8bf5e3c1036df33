# The undersampling paper on the ten official files of CSE-CIC-IDS2018, which are downloaded once.
# The whole grid is work for a cluster: docs/sampling.md has its cost.
name: sampling
studies: [sampling]
data:
  format: cic-ids2018
  source: official # for your own, write instead  files: [flows/*.csv]
datasets:
  web: [Brute Force -Web, Brute Force -XSS, SQL Injection]
evaluation: {folds: 5, repeats: 10}
sampling:
  ratios: [none, "999:1", "99:1", "95:5", "9:1", "3:1", "65:35", "1:1"]
  classifiers:
    [decision_tree, random_forest, catboost, lightgbm, xgboost, naive_bayes, logistic_regression]
  protocol: paper # the default, nested, keeps identical rows in one fold
