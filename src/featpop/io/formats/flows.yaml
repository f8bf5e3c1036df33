# Bidirectional flows as `featpop flows` makes them with NFStream, or a capture to make them from.
container: flows
signatures:
  - [bidirectional_first_seen_ms, src2dst_packets, dst2src_packets]
label: [label]
addresses: [src_ip, dst_ip]
time: [bidirectional_first_seen_ms, bidirectional_last_seen_ms]
port: dst_port
source_port: src_port
size: src2dst_bytes
# NFStream's own CSV files have further columns, which identify a flow or a host.
only_features: true
drop: [src_port, dst_port]
# These flags only tell whether a machine uses ECN.
traits: ['.*_(cwr|ece)_packets']

quantities:
  bidirectional_duration_ms: [seconds, 0.001]
  src2dst_packets: [client packets, 1]
  dst2src_packets: [server packets, 1]
  src2dst_bytes: [client IP bytes, 1]
  dst2src_bytes: [server IP bytes, 1]

features:
  protocol: IP protocol number; 6 is TCP, 17 UDP, 1 ICMP
  bidirectional_duration_ms: Milliseconds from the first to the last packet in either direction
  bidirectional_packets: Packets in either direction
  bidirectional_bytes: Bytes in either direction, with the IP headers
  bidirectional_min_ps: Smallest IP packet size in either direction
  bidirectional_mean_ps: Mean IP packet size in either direction
  bidirectional_stddev_ps: Standard deviation of the IP packet size in either direction
  bidirectional_max_ps: Largest IP packet size in either direction
  bidirectional_min_piat_ms: Shortest gap between packets in either direction, in milliseconds
  bidirectional_mean_piat_ms: Mean gap between packets in either direction, in milliseconds
  bidirectional_stddev_piat_ms: Standard deviation of the gap between packets in either direction, in milliseconds
  bidirectional_max_piat_ms: Longest gap between packets in either direction, in milliseconds
  bidirectional_syn_packets: Packets in either direction with the flag SYN
  bidirectional_cwr_packets: Packets in either direction with the flag CWR
  bidirectional_ece_packets: Packets in either direction with the flag ECE
  bidirectional_urg_packets: Packets in either direction with the flag URG
  bidirectional_ack_packets: Packets in either direction with the flag ACK
  bidirectional_psh_packets: Packets in either direction with the flag PSH
  bidirectional_rst_packets: Packets in either direction with the flag RST
  bidirectional_fin_packets: Packets in either direction with the flag FIN
  src2dst_duration_ms: Milliseconds from the first to the last packet from the client
  src2dst_packets: Packets from the client
  src2dst_bytes: Bytes from the client, with the IP headers
  src2dst_min_ps: Smallest IP packet size from the client
  src2dst_mean_ps: Mean IP packet size from the client
  src2dst_stddev_ps: Standard deviation of the IP packet size from the client
  src2dst_max_ps: Largest IP packet size from the client
  src2dst_min_piat_ms: Shortest gap between packets from the client, in milliseconds
  src2dst_mean_piat_ms: Mean gap between packets from the client, in milliseconds
  src2dst_stddev_piat_ms: Standard deviation of the gap between packets from the client, in milliseconds
  src2dst_max_piat_ms: Longest gap between packets from the client, in milliseconds
  src2dst_syn_packets: Packets from the client with the flag SYN
  src2dst_cwr_packets: Packets from the client with the flag CWR
  src2dst_ece_packets: Packets from the client with the flag ECE
  src2dst_urg_packets: Packets from the client with the flag URG
  src2dst_ack_packets: Packets from the client with the flag ACK
  src2dst_psh_packets: Packets from the client with the flag PSH
  src2dst_rst_packets: Packets from the client with the flag RST
  src2dst_fin_packets: Packets from the client with the flag FIN
  dst2src_duration_ms: Milliseconds from the first to the last packet from the server
  dst2src_packets: Packets from the server
  dst2src_bytes: Bytes from the server, with the IP headers
  dst2src_min_ps: Smallest IP packet size from the server
  dst2src_mean_ps: Mean IP packet size from the server
  dst2src_stddev_ps: Standard deviation of the IP packet size from the server
  dst2src_max_ps: Largest IP packet size from the server
  dst2src_min_piat_ms: Shortest gap between packets from the server, in milliseconds
  dst2src_mean_piat_ms: Mean gap between packets from the server, in milliseconds
  dst2src_stddev_piat_ms: Standard deviation of the gap between packets from the server, in milliseconds
  dst2src_max_piat_ms: Longest gap between packets from the server, in milliseconds
  dst2src_syn_packets: Packets from the server with the flag SYN
  dst2src_cwr_packets: Packets from the server with the flag CWR
  dst2src_ece_packets: Packets from the server with the flag ECE
  dst2src_urg_packets: Packets from the server with the flag URG
  dst2src_ack_packets: Packets from the server with the flag ACK
  dst2src_psh_packets: Packets from the server with the flag PSH
  dst2src_rst_packets: Packets from the server with the flag RST
  dst2src_fin_packets: Packets from the server with the flag FIN
