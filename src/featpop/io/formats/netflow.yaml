# The NF-* sets, v1 to v3 (Sarhan, Layeghy and Portmann, MONET 2022).
# The meanings follow their list of features.
signatures:
  - [L7_PROTO, IN_BYTES, OUT_BYTES, IN_PKTS]
  - [IN_BYTES, OUT_BYTES, TCP_FLAGS, FLOW_DURATION_MILLISECONDS]
label: [Attack, Label]
normal: [Benign]
normal_where:
  Label: [0]
addresses: [IPV4_SRC_ADDR, IPV4_DST_ADDR]
time: [FLOW_START_MILLISECONDS, FLOW_END_MILLISECONDS]
port: L4_DST_PORT
size: IN_BYTES
drop: [L4_SRC_PORT, L4_DST_PORT, DNS_QUERY_ID, Label, Dataset]

quantities:
  FLOW_DURATION_MILLISECONDS: [seconds, 0.001]
  IN_PKTS: [client packets, 1]
  OUT_PKTS: [server packets, 1]
  IN_BYTES: [client IP bytes, 1]
  OUT_BYTES: [server IP bytes, 1]

# In the public sets of v2, a difference of microseconds has wrapped around at 2^32.
damaged:
  FLOW_DURATION_MILLISECONDS:
    largest: [4100000, 4294967]
    meaning: Damaged; either 0, or about 4,294,967 minus the length of the flow in milliseconds

features:
  PROTOCOL: IP protocol number; 6 is TCP, 17 UDP, 1 ICMP
  L7_PROTO: The application protocol, as a number
  IN_BYTES: Bytes from the client
  IN_PKTS: Packets from the client
  OUT_BYTES: Bytes from the server
  OUT_PKTS: Packets from the server
  TCP_FLAGS: The TCP flags seen in either direction, as one number
  FLOW_DURATION_MILLISECONDS: Length of the flow in milliseconds
  # The following features exist from v2 on.
  CLIENT_TCP_FLAGS: The TCP flags seen from the client, as one number
  SERVER_TCP_FLAGS: The TCP flags seen from the server, as one number
  DURATION_IN: Milliseconds for which the client sent
  DURATION_OUT: Milliseconds for which the server sent
  MIN_TTL: Lowest IP time to live
  MAX_TTL: Highest IP time to live
  LONGEST_FLOW_PKT: Largest packet in bytes
  SHORTEST_FLOW_PKT: Smallest packet in bytes
  MIN_IP_PKT_LEN: Smallest IP packet in bytes
  MAX_IP_PKT_LEN: Largest IP packet in bytes
  SRC_TO_DST_SECOND_BYTES: Bytes per second from the client; in v2 mostly equal to IN_BYTES
  DST_TO_SRC_SECOND_BYTES: Bytes per second from the server
  RETRANSMITTED_IN_BYTES: TCP bytes that the client sent again
  RETRANSMITTED_IN_PKTS: TCP packets that the client sent again
  RETRANSMITTED_OUT_BYTES: TCP bytes that the server sent again
  RETRANSMITTED_OUT_PKTS: TCP packets that the server sent again
  SRC_TO_DST_AVG_THROUGHPUT: Mean bits per second from the client
  DST_TO_SRC_AVG_THROUGHPUT: Mean bits per second from the server
  NUM_PKTS_UP_TO_128_BYTES: IP packets of at most 128 bytes
  NUM_PKTS_128_TO_256_BYTES: IP packets of 129 to 256 bytes
  NUM_PKTS_256_TO_512_BYTES: IP packets of 257 to 512 bytes
  NUM_PKTS_512_TO_1024_BYTES: IP packets of 513 to 1,024 bytes
  NUM_PKTS_1024_TO_1514_BYTES: IP packets of 1,025 to 1,514 bytes
  TCP_WIN_MAX_IN: The client's largest TCP window
  TCP_WIN_MAX_OUT: The server's largest TCP window
  ICMP_TYPE: 256 times the ICMP type, plus the code; in v2 also set in some TCP flows
  ICMP_IPV4_TYPE: ICMP type
  DNS_QUERY_TYPE: The kind of DNS record asked for; 1 is an address
  DNS_TTL_ANSWER: Seconds for which the first address in a DNS answer is valid
  FTP_COMMAND_RET_CODE: The code of the reply to an FTP command
  # The following features exist from v3 on.
  SRC_TO_DST_IAT_MIN: Shortest gap between packets from the client
  SRC_TO_DST_IAT_MAX: Longest gap between packets from the client
  SRC_TO_DST_IAT_AVG: Mean gap between packets from the client
  SRC_TO_DST_IAT_STDDEV: Spread of the gap between packets from the client
  DST_TO_SRC_IAT_MIN: Shortest gap between packets from the server
  DST_TO_SRC_IAT_MAX: Longest gap between packets from the server
  DST_TO_SRC_IAT_AVG: Mean gap between packets from the server
  DST_TO_SRC_IAT_STDDEV: Spread of the gap between packets from the server
