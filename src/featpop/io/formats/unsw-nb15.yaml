# UNSW-NB15 (Moustafa and Slay, MilCIS 2015).
# The meanings follow its list of features, NUSW-NB15_features.csv.
signatures:
  - [proto, state, dur, sbytes, sttl, sload]
  - [sbytes, dbytes, ct_state_ttl, ct_srv_src, ct_dst_ltm]
headless: [
  srcip, sport, dstip, dsport, proto, state, dur, sbytes, dbytes, sttl, dttl, sloss, dloss, service,
  sload, dload, spkts, dpkts, swin, dwin, stcpb, dtcpb, smeansz, dmeansz, trans_depth, res_bdy_len,
  sjit, djit, stime, ltime, sintpkt, dintpkt, tcprtt, synack, ackdat, is_sm_ips_ports, ct_state_ttl,
  ct_flw_http_mthd, is_ftp_login, ct_ftp_cmd, ct_srv_src, ct_srv_dst, ct_dst_ltm, ct_src_ltm,
  ct_src_dport_ltm, ct_dst_sport_ltm, ct_dst_src_ltm, attack_cat, Label,
]
# The aliases are the columns' names in the training and testing sets.
aliases:
  smeansz: [smean]
  dmeansz: [dmean]
  res_bdy_len: [response_body_len]
  sintpkt: [sinpkt]
  dintpkt: [dinpkt]
label: [attack_cat, Label]
relabel:
  Backdoors: Backdoor
normal: [Normal]
# The raw files leave attack_cat blank in normal rows.
normal_where:
  Label: [0]
addresses: [srcip, dstip]
time: [stime, ltime]
port: dsport
size: sbytes
drop: [id, sport, dsport, stcpb, dtcpb, Label]

quantities:
  dur: [seconds, 1]
  spkts: [client packets, 1]
  dpkts: [server packets, 1]

features:
  proto: The protocol, such as tcp
  state: The state that the flow reached, such as FIN
  dur: Length of the flow in seconds
  sbytes: Bytes from the client
  dbytes: Bytes from the server
  sttl: IP time to live of the client's packets
  dttl: IP time to live of the server's packets
  sloss: Packets from the client that were lost or sent again
  dloss: Packets from the server that were lost or sent again
  service: The application protocol, if it is a common one
  sload: Bits per second from the client
  dload: Bits per second from the server
  spkts: Packets from the client
  dpkts: Packets from the server
  rate: Packets per second
  swin: The client's TCP window
  dwin: The server's TCP window
  smeansz: Mean packet size from the client in bytes
  dmeansz: Mean packet size from the server in bytes
  trans_depth: Depth of the HTTP request in its connection's pipeline
  res_bdy_len: Bytes in the HTTP response's body, uncompressed
  sjit: Jitter of the client's packets in milliseconds
  djit: Jitter of the server's packets in milliseconds
  sintpkt: Gap between packets from the client in milliseconds
  dintpkt: Gap between packets from the server in milliseconds
  tcprtt: Time of the TCP handshake, synack plus ackdat
  synack: Time from SYN to SYN-ACK
  ackdat: Time from SYN-ACK to ACK
  is_sm_ips_ports: 1 if source and destination have the same address and port
  ct_state_ttl: A code for the state together with the ranges of sttl and dttl
  ct_flw_http_mthd: Flows with an HTTP method such as GET or POST
  is_ftp_login: 1 if the FTP session has a user and a password
  ct_ftp_cmd: Flows with an FTP command
  ct_srv_src: Of the last 100 flows, those with this service and source
  ct_srv_dst: Of the last 100 flows, those with this service and destination
  ct_dst_ltm: Of the last 100 flows, those with this destination
  ct_src_ltm: Of the last 100 flows, those with this source
  ct_src_dport_ltm: Of the last 100 flows, those with this source and destination port
  ct_dst_sport_ltm: Of the last 100 flows, those with this destination and source port
  ct_dst_src_ltm: Of the last 100 flows, those between this source and destination
