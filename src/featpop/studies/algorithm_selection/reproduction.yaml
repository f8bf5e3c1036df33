# The paper's claims. featpop.report.reproduction.claims describes the keys.
# Table 1 gives recalls with up to nine decimal places, which are rounded to four here.
citation: Chalé, Bastian and Weir, 2020
inputs:
  target: all 22,544 rows of KDDTest+ as the target
  algorithms: the paper's five algorithms and no others
  repository: the paper's five small tables and all of KDDTrain+ to learn from
  subsets: the paper's own random subsets of KDDTrain+, which it does not publish
  rules: the paper's rules of thumb, which featpop had to reconstruct from these very ranks
claims:
  - claim: Mean recall of the decision tree
    source: Table 1
    published: 0.9753
    needs: [target, algorithms]
    measure: mean_recall
    of: {algorithm: decision_tree}
  - claim: Mean recall of the random forest
    source: Table 1
    published: 0.9822
    needs: [target, algorithms]
    measure: mean_recall
    of: {algorithm: random_forest}
  - claim: Mean recall of naive Bayes
    source: Table 1
    published: 0.8634
    needs: [target, algorithms]
    measure: mean_recall
    of: {algorithm: naive_bayes}
  - claim: Mean recall of SVM
    source: Table 1
    published: 0.9593
    needs: [target, algorithms]
    measure: mean_recall
    of: {algorithm: svm}
  - claim: Mean recall of SVR
    source: Table 1
    published: 0.9624
    needs: [target, algorithms]
    measure: mean_recall
    of: {algorithm: svr}
  - claim: Rank of the decision tree by observed recall
    source: Table 1
    published: 2
    needs: [target, algorithms]
    measure: observed_rank
    of: {algorithm: decision_tree}
  - claim: Rank of the random forest by observed recall
    source: Table 1
    published: 1
    needs: [target, algorithms]
    measure: observed_rank
    of: {algorithm: random_forest}
  - claim: Rank of naive Bayes by observed recall
    source: Table 1
    published: 5
    needs: [target, algorithms]
    measure: observed_rank
    of: {algorithm: naive_bayes}
  - claim: Rank of SVM by observed recall
    source: Table 1
    published: 4
    needs: [target, algorithms]
    measure: observed_rank
    of: {algorithm: svm}
  - claim: Rank of SVR by observed recall
    source: Table 1
    published: 3
    needs: [target, algorithms]
    measure: observed_rank
    of: {algorithm: svr}
  - claim: Recall efficiency of SVR
    source: Section 4
    published: 0.98
    needs: [target, algorithms]
    measure: efficiency
    of: {algorithm: svr}
  - claim: Rank of the decision tree by the meta-learner
    source: Table 1
    published: 5
    needs: [target, algorithms, repository]
    measure: meta_learner_rank
    of: {algorithm: decision_tree}
  - claim: Rank of the random forest by the meta-learner
    source: Table 1
    published: 3
    needs: [target, algorithms, repository]
    measure: meta_learner_rank
    of: {algorithm: random_forest}
  - claim: Rank of naive Bayes by the meta-learner
    source: Table 1
    published: 2
    needs: [target, algorithms, repository]
    measure: meta_learner_rank
    of: {algorithm: naive_bayes}
  - claim: Rank of SVM by the meta-learner
    source: Table 1
    published: 4
    needs: [target, algorithms, repository]
    measure: meta_learner_rank
    of: {algorithm: svm}
  - claim: Rank of SVR by the meta-learner
    source: Table 1
    published: 1
    needs: [target, algorithms, repository]
    measure: meta_learner_rank
    of: {algorithm: svr}
  - claim: Recall of the decision tree as the meta-learner predicts it
    source: Table 1
    published: 0.8912
    needs: [subsets]
  - claim: Recall of the random forest as the meta-learner predicts it
    source: Table 1
    published: 0.9358
    needs: [subsets]
  - claim: Recall of naive Bayes as the meta-learner predicts it
    source: Table 1
    published: 0.9526
    needs: [subsets]
  - claim: Recall of SVM as the meta-learner predicts it
    source: Table 1
    published: 0.9253
    needs: [subsets]
  - claim: Recall of SVR as the meta-learner predicts it
    source: Table 1
    published: 0.9653
    needs: [subsets]
  - claim: Rank of the decision tree by the rules of thumb
    source: Table 1
    published: 4
    needs: [rules]
  - claim: Rank of the random forest by the rules of thumb
    source: Table 1
    published: 3
    needs: [rules]
  - claim: Rank of naive Bayes by the rules of thumb
    source: Table 1
    published: 2
    needs: [rules]
  - claim: Rank of SVM by the rules of thumb
    source: Table 1
    published: 5
    needs: [rules]
  - claim: Rank of SVR by the rules of thumb
    source: Table 1
    published: 1
    needs: [rules]
