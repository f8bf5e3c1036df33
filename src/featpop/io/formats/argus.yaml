# Argus flows as `ra` prints them. The source is the manual page ra(1) of openargus/clients.
export_command: ra -u -n -c ,
signatures:
  - [Proto, SrcAddr, DstAddr, TotPkts, TotBytes]
  - [Dur, Proto, TotPkts, TotBytes, SrcBytes]
label: [Label]
# Many published files have this heading cut to ten letters.
aliases:
  TotAppBytes: [TotAppByte]
addresses: [SrcAddr, DstAddr]
time: [StartTime, LastTime]
port: Dport
source_port: Sport
size: SrcBytes
drop: [
  Sport, Dport, SrcId, Rank, Seq, Offset, SrcMac, DstMac, SrcOui, DstOui, sIpId, dIpId, SrcTCPBase,
  DstTCPBase, AutoId, sVid, dVid,
]
case_sensitive: [State, Flgs, TcpOpt]

quantities:
  Dur: [seconds, 1]
  SrcPkts: [client packets, 1]
  DstPkts: [server packets, 1]

features:
  Dur: Length of the flow in seconds
  Proto: The protocol, such as tcp
  Dir: The flow's direction, as an arrow
  State: The state that the flow reached, or the TCP flags of each side
  Flgs: Argus's marks for what it saw in the flow
  sTos: IP type of service from the client
  dTos: IP type of service from the server
  sTtl: IP time to live of the client's packets
  dTtl: IP time to live of the server's packets
  sHops: Estimated hops from the client to the sensor
  dHops: Estimated hops from the server to the sensor
  TotPkts: Packets in either direction
  SrcPkts: Packets from the client
  DstPkts: Packets from the server
  TotBytes: Bytes in either direction
  SrcBytes: Bytes from the client
  DstBytes: Bytes from the server
  TotAppBytes: Payload bytes in either direction
  SAppBytes: Payload bytes from the client
  DAppBytes: Payload bytes from the server
  Rate: Packets per second
  SrcRate: Packets per second from the client
  DstRate: Packets per second from the server
  Load: Bits per second
  SrcLoad: Bits per second from the client
  DstLoad: Bits per second from the server
  Loss: Packets that were lost or sent again
  SrcLoss: Packets from the client that were lost or sent again
  DstLoss: Packets from the server that were lost or sent again
  SIntPkt: Gap between packets from the client in milliseconds
  DIntPkt: Gap between packets from the server in milliseconds
  SrcJitter: Jitter of the client's packets in milliseconds
  DstJitter: Jitter of the server's packets in milliseconds
  SrcWin: The client's TCP window
  DstWin: The server's TCP window
  TcpOpt: The TCP options at the start, a letter for each
  TcpRtt: Time of the TCP handshake, SynAck plus AckDat
  SynAck: Time from SYN to SYN-ACK
  AckDat: Time from SYN-ACK to ACK
