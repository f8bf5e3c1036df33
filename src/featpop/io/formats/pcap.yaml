# Packet captures (pcap, pcapng), as the 33 header fields that the UIAD paper takes as features.
container: capture
label: [label]
normal: [normal]
# `addresses` is unset because the paper has ip_source and ip_destination among its features.
time: [time]
port: server_port
size: ether_size
sender: ip_source
drop: [server, server_port]
identifiers: [
  ether_destination_high, ether_destination_low, ether_source_high, ether_source_low, ip_source,
  ip_destination, ip_id, ip_checksum, tcp_source_port, tcp_destination_port, tcp_sequence,
  tcp_acknowledgement, tcp_checksum, udp_source_port, udp_destination_port, udp_checksum,
  icmp_checksum,
]
drop_constant: false

features:
  ether_size: Length of the frame in bytes
  ether_destination_high: First three bytes of the destination's MAC address
  ether_destination_low: Last three bytes of the destination's MAC address
  ether_source_high: First three bytes of the source's MAC address
  ether_source_low: Last three bytes of the source's MAC address
  ether_type: The protocol that the frame carries
  ip_header_length: Length of the IP header in bytes
  ip_service: IP type of service
  ip_length: Length of the IP packet in bytes
  ip_id: The number that ties a packet's fragments together
  ip_fragment_offset: Where the fragment lies in its packet
  ip_ttl: Hops that the packet has left
  ip_protocol: IP protocol number; 6 is TCP, 17 UDP, 1 ICMP
  ip_checksum: Checksum of the IP header
  ip_source: The source's IP address
  ip_destination: The destination's IP address
  tcp_source_port: The source's TCP port
  tcp_destination_port: The destination's TCP port
  tcp_sequence: TCP sequence number
  tcp_acknowledgement: TCP acknowledgement number
  tcp_header_length: Length of the TCP header in bytes
  tcp_flags: The TCP flags as one number
  tcp_window: TCP window, before scaling
  tcp_checksum: TCP checksum
  tcp_urgent: TCP urgent pointer
  tcp_options: First four bytes of the TCP options as one number
  udp_source_port: The source's UDP port
  udp_destination_port: The destination's UDP port
  udp_length: Length of the UDP datagram in bytes
  udp_checksum: UDP checksum
  icmp_type: ICMP type
  icmp_code: ICMP code
  icmp_checksum: ICMP checksum
