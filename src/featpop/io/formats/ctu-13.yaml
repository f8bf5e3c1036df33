# CTU-13 (García, Grill, Stiborek and Zunino, 2014).
# The labels are read as the note in the README of its captures describes them.
extends: argus
# To-Botnet and To-Normal flows come from unknown hosts, so they are background.
relabel:
  flow=From-Normal.*: Normal
  flow=From-Botnet.*: Botnet
  flow=.*: Background
normal: [Normal]
background_where:
  Label: [Background]
