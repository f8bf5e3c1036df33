# CIC-DDoS2019 (Sharafaldin, Lashkari, Hakak and Ghorbani, ICCST 2019).
extends: _cicflowmeter
signatures:
  - [Fwd Packet Length Max, Bwd Packet Length Std, Flow Bytes/s, Flow IAT Mean, Fwd IAT Total,
     Packet Length Variance, Idle Min, Inbound]
  - [Fwd Packet Length Mean, Bwd Packet Length Max, Bwd Packets/s, Flow IAT Max, Bwd IAT Total,
     Subflow Fwd Bytes, Active Mean, Inbound]
  - [Fwd Packet Length Max, Bwd Packet Length Std, Flow Bytes/s, Flow IAT Mean, Fwd IAT Total,
     Packet Length Variance, Idle Min, SimillarHTTP]
  - [Fwd Packet Length Mean, Bwd Packet Length Max, Bwd Packets/s, Flow IAT Max, Bwd IAT Total,
     Subflow Fwd Bytes, Active Mean, SimillarHTTP]
drop: [
  Init_Win_bytes_forward, Init_Win_bytes_backward, Flow_Duration, Flow_ID, Attempted_Category, id,
  index, rownames, Source_Port, Destination_Port, Protocol, SimillarHTTP, "Unnamed: 0",
]
leaks:
  Inbound: it follows from the addresses, and nearly gives the label

# The flags are in another order than in CIC-IDS2017. These meanings were inferred from 1,275 TCP
# rows of the data set. No column is known to hold the flags that ask for ECN.
traits: [min_seg_size_forward]
features:
  FIN_Flag_Count: A TCP flag of the first packet; which one is unknown in CIC-DDoS2019
  SYN_Flag_Count: Probably 1 if the first packet has the TCP flag RST (not SYN)
  RST_Flag_Count: 1 if the first packet has the TCP flag PSH (not RST)
  PSH_Flag_Count: A TCP flag of the first packet; which one is unknown in CIC-DDoS2019
  ACK_Flag_Count: 1 if the first packet has the TCP flag SYN (not ACK)
  URG_Flag_Count: 1 if the first packet has the TCP flag ACK (not URG)
  CWE_Flag_Count: Probably 1 if the first packet has the TCP flag FIN (not CWR)
  ECE_Flag_Count: A TCP flag of the first packet; which one is unknown in CIC-DDoS2019
