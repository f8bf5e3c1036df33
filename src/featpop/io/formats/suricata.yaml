# The flow records of Suricata's eve.json, as "Eve JSON Format" in its user guide describes them.
sensor: suricata
signatures:
  - [flow.pkts_toserver, flow.pkts_toclient, flow.bytes_toserver, flow.bytes_toclient]
label: [label]
addresses: [src_ip, dest_ip]
time: [flow.start, flow.end]
port: dest_port
source_port: src_port
size: flow.bytes_toserver
# The keys that `features` does not list either identify a flow, or are Suricata's own verdict, as
# flow.alerted is. flow.age subtracts times that were cut to whole seconds, so flow.duration, which
# featpop computes, takes its place.
only_features: true
drop: [timestamp, flow_id, event_type, src_port, dest_port, flow.age]

quantities:
  flow.duration: [seconds, 1]
  flow.pkts_toserver: [client packets, 1]
  flow.pkts_toclient: [server packets, 1]

features:
  proto: The protocol, such as TCP
  app_proto: The application protocol, if Suricata recognised it
  flow.pkts_toserver: Packets from the client
  flow.pkts_toclient: Packets from the server
  flow.bytes_toserver: Bytes from the client, with all headers
  flow.bytes_toclient: Bytes from the server, with all headers
  flow.duration: Length of the flow in seconds, as flow.end minus flow.start
  flow.state: How far the flow got; new, established, closed or bypassed
  tcp.state: The state that the TCP connection reached
  tcp.syn: Whether a packet had the flag SYN
  tcp.fin: Whether a packet had the flag FIN
  tcp.rst: Whether a packet had the flag RST
  tcp.psh: Whether a packet had the flag PSH
  tcp.ack: Whether a packet had the flag ACK
  tcp.urg: Whether a packet had the flag URG
