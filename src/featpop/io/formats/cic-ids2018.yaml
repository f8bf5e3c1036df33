# CSE-CIC-IDS2018 (Sharafaldin et al., ICISSP 2018), https://registry.opendata.aws/cse-cic-ids2018
extends: _cicflowmeter
# Only this release writes "Byts" for "Bytes".
signatures:
  - [Flow Byts/s, Fwd Pkt Len Max, Bwd Pkt Len Std, Flow IAT Mean, Fwd IAT Tot, Pkt Len Var,
     Pkt Size Avg, Idle Min]
  - [Subflow Fwd Byts, Fwd Pkt Len Mean, Bwd Pkt Len Max, Bwd Pkts/s, Flow IAT Max, Bwd IAT Tot,
     Tot Fwd Pkts, Active Mean]
# The first eight columns are always zero. Other constant columns stay, as in the paper.
drop: [
  Bwd_PSH_Flags, Bwd_URG_Flags, Fwd_Avg_Bytes_Bulk, Fwd_Avg_Packets_Bulk, Fwd_Avg_Bulk_Rate,
  Bwd_Avg_Bytes_Bulk, Bwd_Avg_Packets_Bulk, Bwd_Avg_Bulk_Rate, Init_Win_bytes_forward,
  Init_Win_bytes_backward, Flow_Duration, Flow_ID, Attempted_Category, id, index, rownames,
  Source_Port, Destination_Port, Protocol,
]
drop_constant: false
datasets:
  bf: [Brute Force -Web]
  sql: [SQL Injection]
  xss: [Brute Force -XSS]
