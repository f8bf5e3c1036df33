# The feature popularity paper on the ten official files of CSE-CIC-IDS2018.
# They are 6.9 GB, and are downloaded once into downloads/ids2018/. Every default is the paper's.
name: ids2018
data:
  format: cic-ids2018
  source: official
popularity:
  lists: # tested as they are, beside the lists that this run finds
    published: [Flow_Bytes_s, Flow_IAT_Max, Fwd_IAT_Std, Fwd_IAT_Total]
