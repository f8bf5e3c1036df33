# The keys that are shared by all formats whose files come from CICFlowMeter (Canadian Institute
# for Cybersecurity). The meanings of the features follow its BasicFlow.java.
label: [Label]
normal: [Benign]
normal_suffix: attempted
addresses: [Source_IP, Destination_IP]
time: [Timestamp]
workday_clock: true
# In the original files, the ECE and RST columns both say that the client asked for ECN.
traits: [ECE_Flag_Count, RST_Flag_Count, min_seg_size_forward]
port: Destination_Port
size: Total_Length_of_Fwd_Packets
numeric: true
not_negative: [Fwd_Header_Length, Flow_Duration, Flow_IAT_Min]
drop: [
  Init_Win_bytes_forward, Init_Win_bytes_backward, Flow_Duration, Flow_ID, Attempted_Category, id,
  index, rownames, Source_Port, Destination_Port, Protocol,
]

# The columns have the popularity paper's names. The flags are described as in the original
# releases.
quantities:
  Flow_Duration: [seconds, 0.000001]
  Total_Fwd_Packets: [client packets, 1]
  Total_Backward_Packets: [server packets, 1]

features:
  Flow_Duration: Length of the flow in microseconds
  Total_Fwd_Packets: Packets from the client
  Total_Backward_Packets: Packets from the server
  Total_Length_of_Fwd_Packets: Payload bytes from the client
  Total_Length_of_Bwd_Packets: Payload bytes from the server
  Fwd_Packet_Length_Max: Largest packet payload from the client
  Fwd_Packet_Length_Min: Smallest packet payload from the client
  Fwd_Packet_Length_Mean: Mean packet payload from the client
  Fwd_Packet_Length_Std: Spread of the packet payload from the client
  Bwd_Packet_Length_Max: Largest packet payload from the server
  Bwd_Packet_Length_Min: Smallest packet payload from the server
  Bwd_Packet_Length_Mean: Mean packet payload from the server
  Bwd_Packet_Length_Std: Spread of the packet payload from the server
  Flow_Bytes_s: Payload bytes per second
  Flow_Packets_s: Packets per second
  Flow_IAT_Mean: Mean gap between packets in either direction
  Flow_IAT_Std: Spread of the gap between packets in either direction
  Flow_IAT_Max: Longest gap between packets in either direction
  Flow_IAT_Min: Shortest gap between packets in either direction
  Fwd_IAT_Total: Time from the first to the last packet from the client
  Fwd_IAT_Mean: Mean gap between packets from the client
  Fwd_IAT_Std: Spread of the gap between packets from the client
  Fwd_IAT_Max: Longest gap between packets from the client
  Fwd_IAT_Min: Shortest gap between packets from the client
  Bwd_IAT_Total: Time from the first to the last packet from the server
  Bwd_IAT_Mean: Mean gap between packets from the server
  Bwd_IAT_Std: Spread of the gap between packets from the server
  Bwd_IAT_Max: Longest gap between packets from the server
  Bwd_IAT_Min: Shortest gap between packets from the server
  Fwd_PSH_Flags: 1 if the first packet has the TCP flag PSH
  Bwd_PSH_Flags: Always 0, as only the first packet's flags are read
  Fwd_URG_Flags: 1 if the first packet has the TCP flag URG
  Bwd_URG_Flags: Always 0, as only the first packet's flags are read
  Fwd_Header_Length: Header bytes from the client
  Bwd_Header_Length: Header bytes from the server
  Fwd_Packets_s: Packets per second from the client
  Bwd_Packets_s: Packets per second from the server
  Min_Packet_Length: Smallest packet payload in either direction
  Max_Packet_Length: Largest packet payload in either direction
  Packet_Length_Mean: Mean packet payload in either direction
  Packet_Length_Std: Spread of the packet payload in either direction
  Packet_Length_Variance: Variance of the packet payload in either direction
  FIN_Flag_Count: 1 if the first packet has the TCP flag RST (not FIN)
  SYN_Flag_Count: 1 if the first packet has the TCP flag PSH (not SYN)
  RST_Flag_Count: 1 if the first packet has the TCP flag ECE (not RST), which asks for ECN
  PSH_Flag_Count: 1 if the first packet has the TCP flag SYN (not PSH)
  ACK_Flag_Count: 1 if the first packet has the TCP flag ACK
  URG_Flag_Count: 1 if the first packet has the TCP flag FIN (not URG)
  CWE_Flag_Count: 1 if the first packet has the TCP flag URG (not CWR)
  ECE_Flag_Count: 1 if the first packet has the TCP flag CWR (not ECE), which asks for ECN
  Down_Up_Ratio: Server packets per client packet
  Average_Packet_Size: Payload bytes per packet
  Avg_Fwd_Segment_Size: Mean segment payload from the client
  Avg_Bwd_Segment_Size: Mean segment payload from the server
  Fwd_Avg_Bytes_Bulk: Bytes per bulk transfer from the client
  Fwd_Avg_Packets_Bulk: Packets per bulk transfer from the client
  Fwd_Avg_Bulk_Rate: Bytes per second in bulk transfers from the client
  Bwd_Avg_Bytes_Bulk: Bytes per bulk transfer from the server
  Bwd_Avg_Packets_Bulk: Packets per bulk transfer from the server
  Bwd_Avg_Bulk_Rate: Bytes per second in bulk transfers from the server
  Subflow_Fwd_Packets: Packets from the client (repeats the flow's total)
  Subflow_Fwd_Bytes: Payload bytes from the client (repeats the flow's total)
  Subflow_Bwd_Packets: Packets from the server (repeats the flow's total)
  Subflow_Bwd_Bytes: Payload bytes from the server (repeats the flow's total)
  Init_Win_bytes_forward: The client's initial TCP window
  Init_Win_bytes_backward: The server's initial TCP window
  act_data_pkt_fwd: Packets from the client that carry payload
  min_seg_size_forward: Smallest transport header from the client
  Active_Mean: Mean stretch of activity between pauses
  Active_Std: Spread of the stretch of activity between pauses
  Active_Max: Longest stretch of activity between pauses
  Active_Min: Shortest stretch of activity between pauses
  Idle_Mean: Mean pause in the flow
  Idle_Std: Spread of the pause in the flow
  Idle_Max: Longest pause in the flow
  Idle_Min: Shortest pause in the flow
  Fwd_RST_Flags: Packets from the client with the TCP flag RST
  Bwd_RST_Flags: Packets from the server with the TCP flag RST
  ICMP_Code: ICMP code; -1 for other protocols
  ICMP_Type: ICMP type; -1 for other protocols
  Total_TCP_Flow_Time: Length of the whole TCP connection in microseconds

releases:
  corrected:
    traits: [ECE_Flag_Count, CWE_Flag_Count, min_seg_size_forward]
    signatures:
      - [CWR Flag Count]
      - [Fwd RST Flags, Bwd RST Flags]
    features:
      Fwd_PSH_Flags: Packets from the client with the TCP flag PSH
      Bwd_PSH_Flags: Packets from the server with the TCP flag PSH
      Fwd_URG_Flags: Packets from the client with the TCP flag URG
      Bwd_URG_Flags: Packets from the server with the TCP flag URG
      FIN_Flag_Count: Packets with the TCP flag FIN
      SYN_Flag_Count: Packets with the TCP flag SYN
      RST_Flag_Count: Packets with the TCP flag RST
      PSH_Flag_Count: Packets with the TCP flag PSH
      ACK_Flag_Count: Packets with the TCP flag ACK
      URG_Flag_Count: Packets with the TCP flag URG
      CWE_Flag_Count: Packets with the TCP flag CWR
      ECE_Flag_Count: Packets with the TCP flag ECE
      Subflow_Fwd_Packets: The client's share of the packets, rounded down to 0 or 1
      Subflow_Fwd_Bytes: Payload bytes from the client per packet in either direction
      Subflow_Bwd_Packets: The server's share of the packets, rounded down to 0 or 1
      Subflow_Bwd_Bytes: Payload bytes from the server per packet in either direction

# These are the spellings in CSE-CIC-IDS2018 and in the corrected releases.
aliases:
  Source_IP: [Src IP]
  Source_Port: [Src Port]
  Destination_IP: [Dst IP]
  Destination_Port: [Dst Port]
  Total_Fwd_Packets: [Tot Fwd Pkts, Total Fwd Packet]
  Total_Backward_Packets: [Tot Bwd Pkts, Total Bwd packets]
  Total_Length_of_Fwd_Packets: [TotLen Fwd Pkts, Total Length of Fwd Packet]
  Total_Length_of_Bwd_Packets: [TotLen Bwd Pkts, Total Length of Bwd Packet]
  Fwd_Packet_Length_Max: [Fwd Pkt Len Max]
  Fwd_Packet_Length_Min: [Fwd Pkt Len Min]
  Fwd_Packet_Length_Mean: [Fwd Pkt Len Mean]
  Fwd_Packet_Length_Std: [Fwd Pkt Len Std]
  Bwd_Packet_Length_Max: [Bwd Pkt Len Max]
  Bwd_Packet_Length_Min: [Bwd Pkt Len Min]
  Bwd_Packet_Length_Mean: [Bwd Pkt Len Mean]
  Bwd_Packet_Length_Std: [Bwd Pkt Len Std]
  Flow_Bytes_s: [Flow Byts/s]
  Flow_Packets_s: [Flow Pkts/s]
  Fwd_IAT_Total: [Fwd IAT Tot]
  Bwd_IAT_Total: [Bwd IAT Tot]
  Fwd_Header_Length: [Fwd Header Len]
  Bwd_Header_Length: [Bwd Header Len]
  Fwd_Packets_s: [Fwd Pkts/s]
  Bwd_Packets_s: [Bwd Pkts/s]
  Min_Packet_Length: [Pkt Len Min, Packet Length Min]
  Max_Packet_Length: [Pkt Len Max, Packet Length Max]
  Packet_Length_Mean: [Pkt Len Mean]
  Packet_Length_Std: [Pkt Len Std]
  Packet_Length_Variance: [Pkt Len Var]
  FIN_Flag_Count: [FIN Flag Cnt]
  SYN_Flag_Count: [SYN Flag Cnt]
  RST_Flag_Count: [RST Flag Cnt]
  PSH_Flag_Count: [PSH Flag Cnt]
  ACK_Flag_Count: [ACK Flag Cnt]
  URG_Flag_Count: [URG Flag Cnt]
  CWE_Flag_Count: [CWR Flag Count]
  ECE_Flag_Count: [ECE Flag Cnt]
  Average_Packet_Size: [Pkt Size Avg]
  Avg_Fwd_Segment_Size: [Fwd Seg Size Avg, Fwd Segment Size Avg]
  Avg_Bwd_Segment_Size: [Bwd Seg Size Avg, Bwd Segment Size Avg]
  Fwd_Avg_Bytes_Bulk: [Fwd Byts/b Avg, Fwd Bytes/Bulk Avg]
  Fwd_Avg_Packets_Bulk: [Fwd Pkts/b Avg, Fwd Packet/Bulk Avg]
  Fwd_Avg_Bulk_Rate: [Fwd Blk Rate Avg, Fwd Bulk Rate Avg]
  Bwd_Avg_Bytes_Bulk: [Bwd Byts/b Avg, Bwd Bytes/Bulk Avg]
  Bwd_Avg_Packets_Bulk: [Bwd Pkts/b Avg, Bwd Packet/Bulk Avg]
  Bwd_Avg_Bulk_Rate: [Bwd Blk Rate Avg, Bwd Bulk Rate Avg]
  Subflow_Fwd_Packets: [Subflow Fwd Pkts]
  Subflow_Fwd_Bytes: [Subflow Fwd Byts]
  Subflow_Bwd_Packets: [Subflow Bwd Pkts]
  Subflow_Bwd_Bytes: [Subflow Bwd Byts]
  Init_Win_bytes_forward: [Init Fwd Win Byts, FWD Init Win Bytes]
  Init_Win_bytes_backward: [Init Bwd Win Byts, Bwd Init Win Bytes]
  act_data_pkt_fwd: [Fwd Act Data Pkts]
  min_seg_size_forward: [Fwd Seg Size Min]
