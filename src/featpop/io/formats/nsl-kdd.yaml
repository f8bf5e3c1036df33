# NSL-KDD (Tavallaee et al., CISDA 2009). The meanings follow the KDD Cup 1999 task description.
signatures:
  - [protocol_type, src_bytes, dst_bytes, srv_count, serror_rate, dst_host_srv_count]
headless: [
  duration, protocol_type, service, flag, src_bytes, dst_bytes, land, wrong_fragment, urgent, hot,
  num_failed_logins, logged_in, num_compromised, root_shell, su_attempted, num_root,
  num_file_creations, num_shells, num_access_files, num_outbound_cmds, is_host_login,
  is_guest_login, count, srv_count, serror_rate, srv_serror_rate, rerror_rate, srv_rerror_rate,
  same_srv_rate, diff_srv_rate, srv_diff_host_rate, dst_host_count, dst_host_srv_count,
  dst_host_same_srv_rate, dst_host_diff_srv_rate, dst_host_same_src_port_rate,
  dst_host_srv_diff_host_rate, dst_host_serror_rate, dst_host_srv_serror_rate,
  dst_host_rerror_rate, dst_host_srv_rerror_rate, class, difficulty,
]
label: [class]
# The text files have no header, so each copy names the label in its own way.
aliases:
  class: [label, labels, attack, attack_type, outcome, target, xattack]
normal: [normal]
port: service
size: src_bytes
drop: [difficulty]
drop_constant: false
only_features: true

# Published mappings disagree on the category of httptunnel, udpstorm and worm. To use another
# mapping, set `datasets` in the config.
optional_labels: true
datasets:
  dos: [apache2, back, land, mailbomb, neptune, pod, processtable, smurf, teardrop, udpstorm]
  probe: [ipsweep, mscan, nmap, portsweep, saint, satan]
  r2l: [
    ftp_write, guess_passwd, imap, multihop, named, phf, sendmail, snmpgetattack, snmpguess, spy,
    warezclient, warezmaster, worm, xlock, xsnoop,
  ]
  u2r: [buffer_overflow, httptunnel, loadmodule, perl, ps, rootkit, sqlattack, xterm]

features:
  duration: Length of the connection in seconds
  protocol_type: TCP, UDP or ICMP
  service: The service at the destination, such as http
  flag: How the connection opened and closed; SF is normal
  src_bytes: Payload bytes from the client
  dst_bytes: Payload bytes from the server
  land: 1 if source and destination have the same address and port
  wrong_fragment: Malformed fragments
  urgent: Packets with the TCP flag URG
  hot: Suspicious actions in the payload
  num_failed_logins: Failed logins
  logged_in: 1 if a login succeeded
  num_compromised: Signs of a compromised host in the payload
  root_shell: 1 if a root shell was obtained
  su_attempted: Whether su root was tried
  num_root: Accesses as root
  num_file_creations: Files created
  num_shells: Shell prompts
  num_access_files: Operations on access control files
  num_outbound_cmds: Outbound commands in an FTP session
  is_host_login: 1 if the login is on the list of sensitive accounts
  is_guest_login: 1 if the login is a guest's
  count: Connections to this host in the last 2 seconds
  srv_count: Connections to this service in the last 2 seconds
  serror_rate: Of the last 2 seconds' connections to this host, the share with SYN errors
  srv_serror_rate: Of the last 2 seconds' connections to this service, the share with SYN errors
  rerror_rate: Of the last 2 seconds' connections to this host, the share rejected
  srv_rerror_rate: Of the last 2 seconds' connections to this service, the share rejected
  same_srv_rate: Of the last 2 seconds' connections to this host, the share to this service
  diff_srv_rate: Of the last 2 seconds' connections to this host, the share to other services
  srv_diff_host_rate: Of the last 2 seconds' connections to this service, the share to other hosts
  dst_host_count: Recent connections to this host
  dst_host_srv_count: Recent connections to this service
  dst_host_same_srv_rate: Of the recent connections to this host, the share to this service
  dst_host_diff_srv_rate: Of the recent connections to this host, the share to other services
  dst_host_same_src_port_rate: Of the recent connections to this host, the share from this source port
  dst_host_srv_diff_host_rate: Of the recent connections to this service, the share to other hosts
  dst_host_serror_rate: Of the recent connections to this host, the share with SYN errors
  dst_host_srv_serror_rate: Of the recent connections to this service, the share with SYN errors
  dst_host_rerror_rate: Of the recent connections to this host, the share rejected
  dst_host_srv_rerror_rate: Of the recent connections to this service, the share rejected
