# UIAD on NSL-KDD's web traffic, which stands in for the paper's data. Get its two files from the
# Canadian Institute for Cybersecurity, and put them into nsl-kdd/.
name: uiad
studies: [uiad]
data:
  format: nsl-kdd
  files: [nsl-kdd/KDDTrain+.txt*]
  test_files: [nsl-kdd/KDDTest+.txt*]
  where: {service: [http]}

# The paper's own data, if you have it. DARPA 1999:
#   format: pcap
#   files: [week4/*/inside.tcpdump.gz]
#   test_files: [week5/*/inside.tcpdump.gz]
#   truth: master_identifications.list
#   where: {server: [172.16.114.50], server_port: [80]}
# ISCX 2012, whose training and test days the paper does not name:
#   format: iscx2012
#   files: [labeled_flows_xml/Testbed*Flows.xml]
#   where: {destination: [192.168.5.122], destinationPort: [80]}
