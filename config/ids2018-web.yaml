# The quick way to real results: the feature popularity paper on the two official files of
# CSE-CIC-IDS2018 that hold the web attacks. They are 0.8 GB, and are downloaded once into
# downloads/ids2018/. They have every attack row of the paper, and two of its ten days of normal rows.
name: ids2018-web
data:
  format: cic-ids2018
  source: official-web
popularity:
  lists: # tested as they are, beside the lists that this run finds
    published: [Flow_Bytes_s, Flow_IAT_Max, Fwd_IAT_Std, Fwd_IAT_Total]
