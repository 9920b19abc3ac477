# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""usage: check_icrc.py PCAP

Recomputes the ICRC of each RoCEv2 packet that icrc.sh captured.
"""

import sys
import zlib

from scapy.contrib.roce import BTH
from scapy.layers.inet import IP
from scapy.utils import RawPcapReader

ETHERNET_HEADER = 14
# SEND only; WRITE first, middle and last; READ request and responses; ACK; UD SEND.
RPING_OPCODES = {0x04, 0x06, 0x07, 0x08, 0x0C, 0x0D, 0x0E, 0x0F, 0x11, 0x64}
# Atomic ACK; fetch and add.
EXPECTED_OPCODES = {4: RPING_OPCODES | {0x12, 0x14}, 6: RPING_OPCODES}
BTH_OFFSET = {4: 20 + 8, 6: 40 + 8}


def ipv4_icrc(packet: bytes) -> bytes:
    return bytes(IP(packet)[BTH].compute_icrc(b""))


def ipv6_icrc(packet: bytes) -> bytes:
    """Scapy has none for IPv6: CRC-32, with ones for the LRH and for all that routers change."""
    masked = bytearray(packet[:-4])
    masked[0] |= 0x0F
    masked[1:4] = b"\xff\xff\xff"  # traffic class and flow label
    masked[7] = 0xFF  # hop limit
    masked[46:48] = b"\xff\xff"  # UDP checksum
    masked[52] = 0xFF  # FECN, BECN and reserved bits
    return zlib.crc32(b"\xff" * 8 + masked).to_bytes(4, "little")


def problems(path: str) -> list[str]:
    found = []
    unseen = {version: set(opcodes) for version, opcodes in EXPECTED_OPCODES.items()}
    for number, (frame, _) in enumerate(RawPcapReader(path), start=1):
        packet = frame[ETHERNET_HEADER:]
        version = packet[0] >> 4
        unseen[version].discard(packet[BTH_OFFSET[version]])
        expected = ipv4_icrc(packet) if version == 4 else ipv6_icrc(packet)
        if packet[-4:] != expected:
            found.append(f"packet {number}: ICRC {packet[-4:].hex()}, not {expected.hex()}")
    for version, opcodes in unseen.items():
        found += [f"no IPv{version} packet has opcode {opcode:#x}" for opcode in sorted(opcodes)]
    return found


if __name__ == "__main__":
    sys.exit("\n".join(problems(sys.argv[1])) or 0)
