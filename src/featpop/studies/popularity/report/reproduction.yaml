# The paper's claims. featpop.report.reproduction.claims describes the keys.
citation: Zuech, Hancock and Khoshgoftaar, J Big Data 9:119, 2022
inputs:
  official_files: the ten official files
  attack_rows: every row of the three web attacks
  columns: all columns of the official files
  datasets: the three web attacks as the only datasets
  vote: the paper's vote among seven rankers
  draws: 20 or more undersamples (popularity.draws)
  classifiers: the paper's five classifiers
  protocol: the paper's protocol (5 folds, 10 repeats)
claims:
  - claim: Records in the ten files, without repeated headers
    source: Data preparation
    published: 16,232,943
    needs: [official_files]
    measure: records
  - claim: Repeated headers dropped
    source: Data preparation
    published: 59
    needs: [official_files]
    measure: dropped
    of: {reason: repeated header}
  - claim: Rows dropped for a negative value
    source: Data preparation
    published: 15
    needs: [official_files]
    measure: dropped
    of: {reason: negative value}
  - claim: Rows dropped for an infinite or missing value
    source: Data preparation
    published: 95,760
    needs: [official_files]
    measure: dropped
    of: {reason: not finite}
  - claim: Rows of Brute Force -Web
    source: Table 2
    published: 611
    needs: [attack_rows]
    measure: attack_rows
    of: {label: Brute Force -Web}
  - claim: Rows of SQL Injection
    source: Table 2
    published: 87
    needs: [attack_rows]
    measure: attack_rows
    of: {label: SQL Injection}
  - claim: Rows of Brute Force -XSS
    source: Table 2
    published: 230
    needs: [attack_rows]
    measure: attack_rows
    of: {label: Brute Force -XSS}
  - claim: Features after preparation
    source: Table 13
    published: 66
    needs: [columns]
    measure: features
  - claim: Features on which 4 of 7 rankers agree for brute force
    source: Table 4
    published: 11
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: list_length
    of: {label: Brute Force -Web, fst_a: 4}
  - claim: 4 of 7 rankers agree on Bwd_IAT_Mean for brute force
    source: Table 3
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_listed
    of: {feature: Bwd_IAT_Mean, label: Brute Force -Web, fst_a: 4}
  - claim: All 7 rankers agree on Fwd_IAT_Total for brute force
    source: Table 3
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_listed
    of: {feature: Fwd_IAT_Total, label: Brute Force -Web, fst_a: 7}
  - claim: Bwd_IAT_Mean is on the list of 2/3 attacks and 4/7 rankers
    source: Table 5
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_listed
    of: {feature: Bwd_IAT_Mean, ds_a: 2, fst_a: 4}
  - claim: Features on the list of 3/3 attacks and 5/7 rankers
    source: Table 6
    published: 4
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: list_length
    of: {ds_a: 3, fst_a: 5}
  - claim: Flow_Bytes_s is on the list of 3/3 attacks and 5/7 rankers
    source: Table 6
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_listed
    of: {feature: Flow_Bytes_s, ds_a: 3, fst_a: 5}
  - claim: Flow_IAT_Max is on the list of 3/3 attacks and 5/7 rankers
    source: Table 6
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_listed
    of: {feature: Flow_IAT_Max, ds_a: 3, fst_a: 5}
  - claim: Fwd_IAT_Std is on the list of 3/3 attacks and 5/7 rankers
    source: Table 6
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_listed
    of: {feature: Fwd_IAT_Std, ds_a: 3, fst_a: 5}
  - claim: Fwd_IAT_Total is on the list of 3/3 attacks and 5/7 rankers
    source: Table 6
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_listed
    of: {feature: Fwd_IAT_Total, ds_a: 3, fst_a: 5}
  - claim: Features on the list of 2/3 attacks and 6/7 rankers
    source: Table 7
    published: 1
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: list_length
    of: {ds_a: 2, fst_a: 6}
  - claim: Flow_IAT_Max is on the list of 2/3 attacks and 6/7 rankers
    source: Table 7
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_listed
    of: {feature: Flow_IAT_Max, ds_a: 2, fst_a: 6}
  - claim: The list of 3/3 attacks and 6/7 rankers is empty
    source: Table 7
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_empty
    of: {ds_a: 3, fst_a: 6}
  - claim: The list of 2/3 attacks and 7/7 rankers is empty
    source: Table 8
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_empty
    of: {ds_a: 2, fst_a: 7}
  - claim: The list of 3/3 attacks and 7/7 rankers is empty
    source: Table 8
    published: "yes"
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: is_empty
    of: {ds_a: 3, fst_a: 7}
  - claim: The two most alike attacks, at 4/7 rankers
    source: Table 9
    published: Brute Force -XSS and SQL Injection
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: most_alike
    of: {fst_a: 4}
  - claim: The two most alike attacks, at 5/7 rankers
    source: Table 10
    published: Brute Force -XSS and SQL Injection
    needs: [attack_rows, columns, datasets, vote, draws]
    measure: most_alike
    of: {fst_a: 5}
  - claim: Largest loss of AUC with the list of 2/3 attacks and 4/7 rankers
    source: Table 13
    published: 0.02
    bound: at most
    needs: [attack_rows, columns, datasets, vote, classifiers, protocol]
    measure: largest_loss
    of: {ds_a: 2, fst_a: 4}
  - claim: Largest loss of AUC with the best list for each classifier and attack
    source: Table 13
    published: 0.02
    bound: at most
    needs: [attack_rows, columns, datasets, vote, classifiers, protocol]
    measure: largest_loss
  - claim: Pairs of classifier and attack, out of 15, in which a list beats all features
    source: Table 13
    published: 5
    needs: [attack_rows, columns, datasets, vote, classifiers, protocol]
    measure: wins
  - claim: The best classifier
    source: Conclusion
    published: lightgbm
    needs: [attack_rows, columns, datasets, vote, classifiers, protocol]
    measure: best_classifier
