# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""usage: smc_check.py COMMAND

add-ueid NAME                     adds an enterprise ID to this machine
add-pnetid NAME interface IFNAME  puts an interface in a physical network
add-pnetid NAME device DEVICE     the same for an RDMA device, from the initial namespace
serve ADDRESS PORT                echoes one SMC connection
send ADDRESS PORT BYTES           sends random data to it, and compares the echo
"""
import os
import socket
import struct
import sys
import threading

AF_SMC = 43

# From linux/netlink.h, linux/genetlink.h and linux/smc.h.
NETLINK_GENERIC = 16
NLMSG_ERROR = 2
NLM_F_REQUEST = 1
NLM_F_ACK = 4
GENL_ID_CTRL = 16
CTRL_CMD_GETFAMILY = 3
CTRL_ATTR_FAMILY_ID = 1
CTRL_ATTR_FAMILY_NAME = 2
SMC_NETLINK_ADD_UEID = 10
SMC_NLA_EID_TABLE_ENTRY = 1
SMC_MAX_EID_LEN = 32
SMC_PNETID_ADD = 2
SMC_PNETID_NAME = 1
SMC_PNETID_ETHNAME = 2
SMC_PNETID_IBNAME = 3

MESSAGE_HEADER = struct.Struct("IHHII")
GENERIC_HEADER = struct.Struct("BBxx")
ATTRIBUTE_HEADER = struct.Struct("HH")


def padded(length: int) -> int:
    return (length + 3) & ~3


def request(family: int, command: int, strings: dict[int, str]) -> bytes:
    """Sends a generic netlink command with those attributes, and returns the reply's."""
    body = GENERIC_HEADER.pack(command, 1)
    for attribute, text in strings.items():
        value = text.encode() + b"\0"
        body += ATTRIBUTE_HEADER.pack(ATTRIBUTE_HEADER.size + len(value), attribute)
        body += value.ljust(padded(len(value)), b"\0")
    header = MESSAGE_HEADER.pack(
        MESSAGE_HEADER.size + len(body), family, NLM_F_REQUEST | NLM_F_ACK, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC) as sock:
        sock.send(header + body)
        reply = sock.recv(65536)
    if MESSAGE_HEADER.unpack_from(reply)[1] == NLMSG_ERROR:
        error = -struct.unpack_from("i", reply, MESSAGE_HEADER.size)[0]
        if error:
            raise OSError(error, os.strerror(error))
        return b""
    return reply[MESSAGE_HEADER.size + GENERIC_HEADER.size:]


def find_family(name: str) -> int:
    attributes = request(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, {CTRL_ATTR_FAMILY_NAME: name})
    while True:
        length, kind = ATTRIBUTE_HEADER.unpack_from(attributes)
        if kind == CTRL_ATTR_FAMILY_ID:
            return int.from_bytes(attributes[ATTRIBUTE_HEADER.size:length], sys.byteorder)
        attributes = attributes[padded(length):]


def add_ueid(name: str) -> None:
    request(find_family("SMC_GEN_NETLINK"), SMC_NETLINK_ADD_UEID,
            {SMC_NLA_EID_TABLE_ENTRY: name.ljust(SMC_MAX_EID_LEN)})


def add_pnetid(name: str, kind: str, member: str) -> None:
    attribute = {"interface": SMC_PNETID_ETHNAME, "device": SMC_PNETID_IBNAME}[kind]
    request(find_family("SMC_PNETID"), SMC_PNETID_ADD, {SMC_PNETID_NAME: name, attribute: member})


def smc_socket() -> socket.socket:
    """Python knows no addresses of AF_SMC, but they are those of AF_INET."""
    with socket.socket(AF_SMC, socket.SOCK_STREAM) as sock:
        return socket.socket(socket.AF_INET, socket.SOCK_STREAM, 0, sock.detach())


def serve(address: str, port: str) -> None:
    with smc_socket() as listener:
        listener.bind((address, int(port)))
        listener.listen()
        print("listening", flush=True)
        with listener.accept()[0] as peer:
            while data := peer.recv(65536):
                peer.sendall(data)


def send(address: str, port: str, size: str) -> None:
    data = os.urandom(int(size))
    with smc_socket() as sock:
        sock.connect((address, int(port)))
        # The data is larger than the buffers, so the echo has to be read meanwhile.
        threading.Thread(target=sock.sendall, args=(data,), daemon=True).start()
        if sock.makefile("rb").read(len(data)) != data:
            sys.exit("the echo differs from what was sent")


def main() -> None:
    command, *arguments = sys.argv[1:]
    if command == "add-ueid":
        add_ueid(*arguments)
    elif command == "add-pnetid":
        add_pnetid(*arguments)
    elif command == "serve":
        serve(*arguments)
    elif command == "send":
        send(*arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
