# The paper's claims. featpop.report.reproduction.claims describes the keys.
citation: Zuech, Hancock and Khoshgoftaar, J Big Data, 2021, doi:10.1186/s40537-021-00460-8
inputs:
  official_files: the ten official files
  attack_rows: every row of the three web attacks
  dataset: the three web attacks together as one dataset
  ratios: the paper's eight ratios (with enough normal rows to reach them)
  classifiers: the paper's seven classifiers
  protocol: the paper's protocol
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
  - claim: Normal rows for each row of a web attack, after cleaning
    source: Introduction
    published: 14,429
    needs: [official_files, dataset]
    measure: imbalance
  - claim: The ratio has a significant effect on AUC
    source: Abstract
    published: "yes"
    needs: [attack_rows, dataset, ratios, classifiers, protocol]
    measure: is_significant
    of: {term: ratio}
  - claim: The classifier has a significant effect on AUC
    source: Abstract
    published: "yes"
    needs: [attack_rows, dataset, ratios, classifiers, protocol]
    measure: is_significant
    of: {term: classifier}
  - claim: Ratio and classifier interact significantly
    source: Abstract
    published: "yes"
    needs: [attack_rows, dataset, ratios, classifiers, protocol]
    measure: is_significant
    of: {term: "ratio:classifier"}
