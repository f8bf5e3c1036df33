"""Read network traffic: packet captures, their flows, and the output of sensors."""
