# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""usage: rds_check.py messages|rdma CLIENT_ADDRESS SERVER_ADDRESS BYTES

Moves at least BYTES each way between two RDS sockets on this machine, and compares them.
"""
import ctypes
import os
import socket
import struct
import sys

# From linux/rds.h.
SOL_RDS = 276
SO_RDS_TRANSPORT = 8
RDS_TRANS_IB = 0
RDS_CMSG_RDMA_ARGS = 1
RDS_CMSG_RDMA_DEST = 2
RDS_CMSG_RDMA_MAP = 3
RDS_CMSG_RDMA_STATUS = 4
RDS_RDMA_READWRITE = 0x01
RDS_RDMA_FENCE = 0x02
RDS_RDMA_NOTIFY_ME = 0x20

# RDS sends fragments of 4096 bytes.
MESSAGE_SIZES = (1, 4095, 4096, 4097, 100_000)

Memory = ctypes.Array[ctypes.c_char]


def open_socket(address: str) -> socket.socket:
    sock = socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET)
    sock.setsockopt(SOL_RDS, SO_RDS_TRANSPORT, RDS_TRANS_IB)
    sock.bind((address, 0))
    return sock


def expect_same(what: str, actual: bytes, expected: bytes) -> None:
    if actual != expected:
        sys.exit(f"{what}: the {len(actual)} bytes differ from the {len(expected)} expected")


def pass_message(sender: socket.socket, receiver: socket.socket, data: bytes) -> None:
    sender.sendto(data, receiver.getsockname())
    expect_same("a message", receiver.recv(len(data) + 1), data)


def check_messages(client: socket.socket, server: socket.socket, size: int) -> None:
    for _ in range(0, size, sum(MESSAGE_SIZES)):
        for data in map(os.urandom, MESSAGE_SIZES):
            pass_message(client, server, data)
            pass_message(server, client, data)


def receive_control(sock: socket.socket, wanted: int) -> bytes:
    _, controls, _, _ = sock.recvmsg(16, socket.CMSG_SPACE(16))
    return {kind: data for _, kind, data in controls}[wanted]


def offer(server: socket.socket, client: socket.socket, memory: Memory) -> int:
    """Registers the server's memory, and returns the cookie that the client gets for it."""
    request = struct.pack("4Q", ctypes.addressof(memory), len(memory), 0, RDS_RDMA_READWRITE)
    server.sendmsg([b"offer"], [(SOL_RDS, RDS_CMSG_RDMA_MAP, request)], 0, client.getsockname())
    return int.from_bytes(receive_control(client, RDS_CMSG_RDMA_DEST), sys.byteorder)


def transfer(client: socket.socket, server: socket.socket, cookie: int, local: Memory,
             write: bool) -> None:
    """An RDMA WRITE from `local` or READ into it, which has completed on return."""
    vector = (ctypes.c_uint64 * 2)(ctypes.addressof(local), len(local))
    flags = RDS_RDMA_NOTIFY_ME | (RDS_RDMA_READWRITE if write else RDS_RDMA_FENCE)
    request = struct.pack("7Q", cookie, 0, len(local), ctypes.addressof(vector), 1, flags, 0)
    client.sendmsg([b"done"], [(SOL_RDS, RDS_CMSG_RDMA_ARGS, request)], 0, server.getsockname())
    expect_same("the message after the transfer", server.recv(16), b"done")
    _, status = struct.unpack_from("Qi", receive_control(client, RDS_CMSG_RDMA_STATUS))
    if status != 0:
        sys.exit(f"the transfer ended with status {status}")


def check_rdma(client: socket.socket, server: socket.socket, size: int) -> None:
    # Memory can be registered only once there is a connection.
    pass_message(client, server, b"hello")
    pass_message(server, client, b"hello")
    data = os.urandom(size)
    source = ctypes.create_string_buffer(data, size)
    remote = ctypes.create_string_buffer(size)
    copy = ctypes.create_string_buffer(size)
    cookie = offer(server, client, remote)
    transfer(client, server, cookie, source, write=True)
    expect_same("what was written", remote.raw, data)
    transfer(client, server, cookie, copy, write=False)
    expect_same("what was read", copy.raw, data)


def main() -> None:
    mode, client, server, size = sys.argv[1:]
    check = {"messages": check_messages, "rdma": check_rdma}[mode]
    check(open_socket(client), open_socket(server), int(size))


if __name__ == "__main__":
    main()
