# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""usage: rxe_retry_fault.py PCAP RXE_IPV4_ADDRESS SINCE

Succeeds if the packets after that time show that rxe lost its place in a retry.

If rxe reads the ACK of a message while it is still sending that message again, it counts the
packets as done but keeps the request. Any later answer mends that. If none comes before its
timeout, it either never sends again, or sends the request once more, empty, under the next PSN.
"""

import socket
import struct
import sys
import time
from typing import Iterator, NamedTuple

SENDS_AND_WRITES = range(0x00, 0x0C)
LAST_OF_SEVERAL = (0x02, 0x03, 0x08, 0x09)
RESPONSES = range(0x0D, 0x13)
ACKNOWLEDGE = 0x11
# Far longer than rxe's timeout, and shorter than any test's patience.
SILENCE = 5


class Packet(NamedTuple):
    time: float
    from_rxe: bool
    opcode: int
    qpn: int
    psn: int
    length: int
    is_ack: bool


def read_packets(path: str, rxe: bytes) -> Iterator[Packet]:
    with open(path, "rb") as file:
        file.seek(24)
        while len(record := file.read(16)) == 16:
            seconds, microseconds, kept, length = struct.unpack("=4I", record)
            frame = file.read(kept)
            opcode, qpn, psn, syndrome = struct.unpack_from(">B3xIIB", frame, 42)
            yield Packet(seconds + microseconds / 1e6, frame[26:30] == rxe, opcode, qpn % 2**24,
                         psn % 2**24, length, opcode == ACKNOWLEDGE and syndrome < 0x20)


def reused_a_psn(packets: list[Packet]) -> bool:
    sent = {(p.qpn, p.psn, p.opcode, p.length)
            for p in packets if p.from_rxe and p.opcode in SENDS_AND_WRITES}
    return len(sent) > len({packet[:2] for packet in sent})


def stalled(packets: list[Packet]) -> bool:
    answers = [p for p in packets if not p.from_rxe and p.opcode in RESPONSES]
    last_requests = {p.qpn: p for p in packets if p.from_rxe and p.opcode not in RESPONSES}

    def was_acknowledged_only_before(last: Packet) -> bool:
        own = [p for p in answers if (p.psn - last.psn) % 2**24 <= 1]
        return any(p.is_ack for p in own) and all(p.time < last.time for p in own)

    return any(last.opcode in LAST_OF_SEVERAL and last.time < time.time() - SILENCE
               and was_acknowledged_only_before(last) for last in last_requests.values())


def main(path: str, address: str, since: str) -> bool:
    packets = [p for p in read_packets(path, socket.inet_aton(address)) if p.time >= float(since)]
    return reused_a_psn(packets) or stalled(packets)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
