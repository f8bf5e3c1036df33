# The paper's claims. featpop.report.reproduction.claims describes the keys.
citation: Ogwara, Petrova and Yang, J Comput Netw Commun, 2022, article 5988567
inputs:
  all_rows: all 148,517 rows of KDDTrain+ and KDDTest+ with their 41 features
  top_n: the paper's lists of 20 features
  categories: the paper's four categories of attack
  random_forest: the random forest among the classifiers
claims:
  - claim: Features that HEFSM selects
    source: Table 7
    published: 11
    needs: [all_rows, top_n]
    measure: selected_count
  - claim: HEFSM selects duration (F1)
    source: Section 5
    published: "yes"
    needs: [all_rows, top_n]
    measure: is_selected
    of: {feature: duration}
  - claim: HEFSM selects service (F3)
    source: Section 5
    published: "yes"
    needs: [all_rows, top_n]
    measure: is_selected
    of: {feature: service}
  - claim: HEFSM selects src_bytes (F5)
    source: Section 5
    published: "yes"
    needs: [all_rows, top_n]
    measure: is_selected
    of: {feature: src_bytes}
  - claim: HEFSM selects dst_bytes (F6)
    source: Section 5
    published: "yes"
    needs: [all_rows, top_n]
    measure: is_selected
    of: {feature: dst_bytes}
  - claim: HEFSM selects count (F23)
    source: Section 5
    published: "yes"
    needs: [all_rows, top_n]
    measure: is_selected
    of: {feature: count}
  - claim: Accuracy of the binary engine
    source: Table 13
    published: 99.55%
    needs: [all_rows, top_n]
    measure: binary_rate
    of: {rate: accuracy}
  - claim: Precision of the binary engine
    source: Table 13
    published: 99.52%
    needs: [all_rows, top_n]
    measure: binary_rate
    of: {rate: precision}
  - claim: Recall of the binary engine
    source: Table 13
    published: 99.54%
    needs: [all_rows, top_n]
    measure: binary_rate
    of: {rate: recall}
  - claim: False positive rate of the binary engine
    source: Table 13
    published: 0.44%
    needs: [all_rows, top_n]
    measure: binary_rate
    of: {rate: fpr}
  - claim: False negative rate of the binary engine
    source: Table 13
    published: 0.46%
    needs: [all_rows, top_n]
    measure: binary_rate
    of: {rate: fnr}
  - claim: Accuracy of the random forest on all features
    source: Table 9
    published: 99.57%
    needs: [all_rows, random_forest]
    measure: binary_rate
    of: {rate: accuracy, classifier: random_forest, features: all}
  # The paper does not say whether it averages accuracy against the rest, or recall.
  - claim: Accuracy of the multi-class engine, as the mean of each category against the rest
    source: Table 10
    published: 98.92%
    needs: [all_rows, top_n, categories]
    measure: mean_category_accuracy
