# This file leads from a task to the techniques that suit it, and holds the rules of thumb that rank
# them. A file under `algorithm_selection.taxonomy` overrides it key by key. A list replaces a list.
#
# The paper's figures are missing from its text. What is marked "paper" is in its prose. All the
# rest is featpop's reconstruction.

# Each task calls for some categories of analysis.
tasks:
  classify: [predictive, prescriptive] # paper
  forecast: [predictive]
  describe: [descriptive]
  cluster: [descriptive]
  optimise: [prescriptive]

# Each analytical approach serves some categories. In the paper, `classify` has the first four.
approaches:
  regression: [predictive, descriptive] # paper
  classification: [predictive]
  multivariate: [predictive, descriptive]
  reinforcement: [prescriptive]
  clustering: [descriptive]

# A technique `needs` either `labels`, which every data set here has, or `resources` of the config.
# A technique with a `learner` is one of the candidates that the study runs and ranks.
techniques:
  decision_tree: {approach: classification, needs: [labels], learner: decision_tree} # paper
  random_forest: {approach: classification, needs: [labels], learner: random_forest} # paper
  naive_bayes: {approach: classification, needs: [labels], learner: multinomial_nb} # paper
  svm: {approach: classification, needs: [labels], most_rows: 200000, learner: svm} # paper
  svr: {approach: regression, needs: [labels], most_rows: 200000, learner: svr} # paper
  linear_regression: {approach: regression, needs: [labels]}
  discriminant_analysis: {approach: multivariate, needs: [labels]}
  deep_network: {approach: classification, needs: [labels, gpu], fewest_rows: 10000}
  q_learning: {approach: reinforcement, needs: [simulator]}
  k_means: {approach: clustering}

# The first rule that holds gives the ranking. `when` names a meta-feature or `discrete_share`.
# Candidates that a ranking does not name come last.
rules:
  - when: rows
    above: 100000
    ranking: [random_forest, decision_tree, naive_bayes, svm, svr]
    why: kernel methods take time with the square of the rows, and trees do not
  - when: rows_per_column
    below: 20
    ranking: [svm, naive_bayes, random_forest, svr, decision_tree]
    why: with few rows for each column, a rigid model overfits least
  - when: rows
    above: 10000
    ranking: [svr, naive_bayes, random_forest, decision_tree, svm] # paper, Table 1
    why: this is how the paper's own tree ranks KDDTest+, which is of about this size
  - when: discrete_share
    above: 0.5
    ranking: [random_forest, decision_tree, svm, naive_bayes, svr]
    why: trees split discrete columns well, and distances between categories mean little
  - ranking: [svm, random_forest, svr, decision_tree, naive_bayes]
    why: a smooth boundary suits continuous columns
