# The CCAID paper on NSL-KDD, which has no stable address: get it from the Canadian Institute for
# Cybersecurity, and put its two files into nsl-kdd/. Every default is the paper's.
name: ccaid
studies: [ccaid]
data:
  format: nsl-kdd # its datasets are the four categories
  files: [nsl-kdd/KDDTrain+.txt*]
  test_files: [nsl-kdd/KDDTest+.txt*]
