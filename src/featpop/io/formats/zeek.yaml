# Zeek's conn.log (base/protocols/conn/main.zeek), with the labels of Stratosphere's sets (IoT-23).
signatures:
  - [proto, orig_bytes, resp_bytes, conn_state]
  - [conn_state, history, orig_pkts, resp_pkts]
default_fields: [
  ts, uid, id.orig_h, id.orig_p, id.resp_h, id.resp_p, proto, service, duration, orig_bytes,
  resp_bytes, conn_state, local_orig, local_resp, missed_bytes, history, orig_pkts, orig_ip_bytes,
  resp_pkts, resp_ip_bytes, tunnel_parents,
]
label: [detailed-label, label]
aliases:
  detailed-label: [det_label, detail_label]
normal: [Benign]
# In a benign row, the detailed label is blank or names an application.
normal_where:
  label: [Benign, Normal]
background_where:
  label: [Background, Unknown]
addresses: [id.orig_h, id.resp_h]
time: [ts]
port: id.resp_p
source_port: id.orig_p
size: orig_bytes
# local_orig and local_resp restate the addresses.
drop: [
  uid, id.orig_p, id.resp_p, tunnel_parents, label, community_id, orig_l2_addr, resp_l2_addr,
  local_orig, local_resp,
]
case_sensitive: [history]
# Zeek sets these columns only if the connection lasted longer than 0 seconds.
zero_if_unset: [duration, orig_bytes, resp_bytes]

quantities:
  duration: [seconds, 1]
  orig_pkts: [client packets, 1]
  resp_pkts: [server packets, 1]
  orig_ip_bytes: [client IP bytes, 1]
  resp_ip_bytes: [server IP bytes, 1]

features:
  proto: TCP, UDP or ICMP
  service: The application protocol, if Zeek recognised it
  duration: Length of the connection in seconds
  orig_bytes: Payload bytes from the client
  resp_bytes: Payload bytes from the server
  conn_state: How the connection opened and closed; SF is normal, S0 unanswered, REJ refused
  missed_bytes: Payload bytes that the sensor did not see
  history: The kinds of packet in order; capitals are the client's
  orig_pkts: Packets from the client
  orig_ip_bytes: Bytes from the client, with the IP headers
  resp_pkts: Packets from the server
  resp_ip_bytes: Bytes from the server, with the IP headers
