# The output of `nfdump -o csv`, `-o json` and `-o ndjson`. A row is one direction of a flow, unless
# nfdump ran with -b.
sensor: nfdump
signatures:
  - [td, pr, ipkt, ibyt]
  - [firstSeen, duration, proto, srcAddr, dstAddr]
label: [label]
# The columns have the names that the CSV has up to release 1.7.4. The aliases are their names in
# later releases and in the JSON.
aliases:
  ts: [firstSeen, first, t_first]
  te: [lastSeen, last, t_last]
  td: [duration]
  sa: [srcAddr, src4_addr, src6_addr]
  da: [dstAddr, dst4_addr, dst6_addr]
  sp: [src_port]
  dp: [dst_port]
  pr: [proto]
  flg: [flags, tcp_flags]
  stos: [src_tos]
  ipkt: [packets, in_packets]
  ibyt: [bytes, in_bytes]
  opkt: [out_packets]
  obyt: [out_bytes]
addresses: [sa, da]
time: [ts, te]
port: dp
source_port: sp
size: ibyt
# The columns that `features` does not list describe the router and the route.
only_features: true
drop: [sp, dp]

# A reply has a row of its own, whose source is the server. So no column measures what a column of
# a format with two-way flows does.
quantities:
  td: [one-way seconds, 1]

features:
  td: Length of the flow in seconds
  pr: The protocol, such as TCP
  flg: The TCP flags that any packet had
  stos: IP type of service
  ipkt: Packets from the source
  ibyt: Bytes from the source, with the IP headers
  opkt: Packets in reply
  obyt: Bytes in reply, with the IP headers
