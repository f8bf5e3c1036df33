# Ten feature selectors on thirteen public data sets. docs/benchmark.md has the results, and says
# where each file comes from. Put the files under data/.
name: benchmark
studies: [benchmark]
networks:
  CIC-2017:
    format: cic-ids2017
    files: [data/ids2017/all_days_sample.csv]
  CIC-2017 corrected:
    format: cic-ids2017
    files: [data/ids2017_improved/all_classes.csv.gz]
  CIC-2018:
    files: [data/ids2018/sample.csv]
  NSL-KDD:
    format: nsl-kdd
    files: [data/nsl-kdd/KDDTrain+.txt.gz]
  UNSW-NB15:
    format: unsw-nb15
    files: [data/unsw-nb15/testing_set_excerpt.csv.gz]
  NF-UNSW:
    format: netflow
    files: [data/netflow/unsw_nb15.csv.gz]
  NF-ToN-IoT:
    format: netflow
    files: [data/netflow/ton_iot.csv.gz]
  CTU-13:
    format: ctu-13
    files: [data/ctu13/scenario_6.binetflow.gz]
  IoT-23:
    format: zeek
    files: [data/zeek/iot23_34-1.conn.log.labeled.gz]
  LUFlow:
    format: table
    files: [data/luflow/2020-07-09.csv.gz]
    label: label
    normal: [benign]
    datasets: {malicious: [malicious]} # an outlier is not known to be an attack
    groups: [src_ip, dest_ip]
    time: time_start
    drop: [src_port, dest_port, time_end]

  # These three were set aside while the shortlist's search was designed.
  NF-2018:
    format: netflow
    files: [data/netflow/cse_cic_ids2018.csv.gz]
  NF-BoT-IoT:
    format: netflow
    files: [data/netflow/bot_iot.csv.gz]
  Westermo:
    format: table
    files: [data/westermo/flows_left.csv.gz]
    label: NST_M_Label
    normal: [Normal]
    datasets: # the other labels mark misconfigurations and harmless logins
      MITM: [BAD-MITM]
      Port scan 1: [BAD-PORTSCAN1]
      Port scan 2: [BAD-PORTSCAN2]
      SSH: [BAD-SSH]
    groups: [sAddress, rAddress]
    time: start
    drop: [startDate, startOffset, end, endDate, endOffset, sIPs, rIPs, sMACs, rMACs, IT_B_Label,
           IT_M_Label, NST_B_Label]

evaluation: {folds: 3, repeats: 1, max_rows: 2000}
benchmark:
  selectors: [shortlist, paper, anova_f, mutual_info, lasso, rfe, mrmr, shap, boruta, forward]
  sizes: [2, 4, 8]
  classifiers: [lightgbm]
  metric: recall_1pct
  decoy_runs: 1
