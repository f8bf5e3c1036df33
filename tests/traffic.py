"""Made-up traffic of an office, as packets."""

import socket
from datetime import UTC, datetime

import dpkt
import numpy as np
from dpkt.tcp import TH_ACK, TH_FIN, TH_PUSH, TH_RST, TH_SYN

MONDAY = datetime(2024, 5, 6, 8, tzinfo=UTC).timestamp()


def frame(source, target, ports, flags, size=0):
    segment = dpkt.tcp.TCP(sport=ports[0], dport=ports[1], flags=flags, data=bytes(size))
    packet = dpkt.ip.IP(
        src=socket.inet_aton(source), dst=socket.inet_aton(target), p=6, data=segment
    )
    return bytes(dpkt.ethernet.Ethernet(data=packet))


def connection(rng, time, client, server, port, exchanges):
    """With no exchange, one that is refused."""
    ports, pause = (int(rng.integers(1024, 65536)), int(port)), rng.uniform(0.002, 0.08)
    steps = [(0, TH_SYN, 0), (1, TH_SYN | TH_ACK if exchanges else TH_RST | TH_ACK, 0)]
    for request, reply in exchanges:
        steps += [(0, TH_PUSH | TH_ACK, int(request)), (1, TH_PUSH | TH_ACK, int(reply))]
    steps += [(0, TH_FIN | TH_ACK, 0)] * bool(exchanges)
    for at, (is_reply, flags, size) in enumerate(steps):
        way = -1 if is_reply else 1
        yield time + at * pause, frame(*[client, server][::way], ports[::way], flags, size)


def office(path, start, attacks, seed=0, flows=2500):
    """Two hours of browsing. Each attack is (minute, kind, attacker)."""
    rng, packets = np.random.default_rng(seed), []
    for time in start + rng.uniform(0, 7200, flows):
        hosts = f"10.0.0.{rng.integers(2, 30)}", f"192.0.2.{rng.integers(2, 30)}"
        exchanges = rng.integers([100, 300], [600, 1400], (rng.integers(1, 5), 2)).tolist()
        packets += connection(rng, time, *hosts, 443, exchanges)
    for minute, kind, attacker in attacks:
        for time in start + 60 * minute + np.linspace(1, 25 if kind == "scan" else 55, 60):
            target = f"10.0.0.{rng.integers(2, 30)}"
            exchanges = [] if kind == "scan" else rng.integers(30, 90, (6, 2)).tolist()
            port = 22 if exchanges else rng.integers(1, 1024)
            packets += connection(rng, time, attacker, target, port, exchanges)
    with path.open("wb") as file:
        dpkt.pcap.Writer(file).writepkts(sorted(packets))
    return path
