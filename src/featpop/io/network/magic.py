"""Recognise a packet capture by its first bytes.

Every file is tested in this way, so this module does not import dpkt, which is slow to load.
"""

PCAPNG_MAGIC = bytes.fromhex("0a0d0d0a")
PCAP_MAGICS = (0xA1B2C3D4, 0xA1B23C4D, 0xA1B2CD34)
"""The magic numbers of pcap with microseconds, with nanoseconds, and in its modified form."""


def is_capture(start: bytes) -> bool:
    """Return whether a file that starts with these bytes is in pcap or pcapng."""
    magic = start[:4]
    in_either_order = {int.from_bytes(magic, "big"), int.from_bytes(magic, "little")}
    return magic == PCAPNG_MAGIC or not in_either_order.isdisjoint(PCAP_MAGICS)
