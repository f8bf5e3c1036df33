# CIDDS-001 (Ring, Wunderlich, Grüdl, Landes and Hotho, 2017). A row is one direction of a flow.
signatures:
  - [Duration, Proto, Packets, Bytes, Flags, attackType]
  - [Date first seen, Src Pt, Dst Pt, Packets, Bytes, class]
label: [attackType, class]
normal: [normal]
normal_where:
  class: [normal]
# These classes are the external server's traffic with hosts that the authors did not control.
background_where:
  class: [unknown, suspicious]
addresses: [Src IP Addr, Dst IP Addr]
time: [Date first seen]
port: Dst Pt
size: Bytes
drop: [Src Pt, Dst Pt, class, attackID, attackDescription]

features:
  Duration: Length of the flow in seconds
  Proto: The protocol, such as TCP
  Packets: Packets from the source
  Bytes: Bytes from the source
  Flows: Flow records merged into this row
  Flags: The TCP flags seen, a letter for each
  Tos: IP type of service
