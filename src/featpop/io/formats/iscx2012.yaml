# ISCX 2012's labelled flows (Shiravi et al., Computers & Security 2012).
container: xml
signatures:
  - [appName, totalSourceBytes, totalDestinationBytes, sourceTCPFlagsDescription, protocolName]
headless: [
  appName, totalSourceBytes, totalDestinationBytes, totalDestinationPackets, totalSourcePackets,
  direction, sourceTCPFlagsDescription, destinationTCPFlagsDescription, protocolName, sourcePort,
  destinationPort, Tag,
]
label: [Tag]
# In copies that were converted to CSV, the column `Tag` is called `label`.
aliases:
  Tag: [label]
normal: [Normal]
datasets:
  attack: [Attack]
addresses: [source, destination]
port: destinationPort
size: totalSourceBytes
sender: source
drop_constant: false
only_features: true

features:
  appName: The application, such as SSH
  totalSourceBytes: Bytes from the source
  totalDestinationBytes: Bytes from the destination
  totalDestinationPackets: Packets from the destination
  totalSourcePackets: Packets from the source
  direction: Whether each end is local (L) or remote (R)
  sourceTCPFlagsDescription: TCP flags that the source sent
  destinationTCPFlagsDescription: TCP flags that the destination sent
  protocolName: The protocol, such as tcp_ip
  sourcePort: The source's port
  destinationPort: The destination's port
