# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Turns the card's trace into records: what a driver told the device, with its fields named."""

from dataclasses import dataclass, replace
from pathlib import Path

from hw_fields import FIELDS, LAYOUTS, REGISTERS, Field, enumeration

COMMANDS = enumeration("Command")
MAILBOX_OPS = enumeration("MailboxOp")
QP_STATES = enumeration("QpState")
SERVICES = enumeration("Service")
WQE_OPCODES = enumeration("WqeOpcode")
DOORBELLS = enumeration("DoorbellCommand")

# The layout of each descriptor of a command. The others' bits are compared by number.
BODIES = {
    "AllocateResources": ["ResourcesA", "ResourcesB"],
    "ClearSccc": ["ScccClear"],
    "ConfigureEntrySize": ["EntrySize"],
    "ConfigureGlobal": ["GlobalParameters"],
    "ConfigureGmvEntry": ["GmvEntryA", "GmvEntryB"],
    "ConfigureGmvPage": ["GmvPage"],
    "ConfigureLinkTable": ["LinkTableA", "LinkTableB"],
    "ConfigureSgid": ["SgidEntry"],
    "ConfigureSmac": ["SmacEntry"],
    "ConfigureTableShapes": ["TableShapes"],
    "FunctionClear": ["FunctionClear"],
    "PostMailbox": ["MailboxPost"],
    "SwitchParameters": ["SwitchParameters"],
}
CONTEXTS = {"Qpc": "Qpc", "Cqc": "Cqc", "Srqc": "Srqc", "Mpt": "Mpt", "Ceqc": "Eqc", "Aeqc": "Eqc"}
CONTEXT_BYTES = 64
HEADER_BITS = 64
GID_PAGES = 2  # of the GMV table; they hold all the 256 GIDs that verbs can name
SGE_BITS = 128
RC_PAYLOAD_BIT = 256
RC_SGES_IN_WQE = 2
WITHOUT_PAYLOAD = {"FastRegister": "FRMR_"}
ATOMICS = ("CompareSwap", "FetchAdd")

# Beside those of type Address. Only whether an address is zero is compared.
ADDRESSES = {"MB_IN_PARAM", "MB_OUT_PARAM", "CFG_LLM_A_BA", "MPT_VA", "SGE_ADDR", "RC_WQE_VA",
             "FRMR_PBL_BA", "CmdqBaseLow"}
NUMBERS = {"MB_TAG", "MB_TOKEN", "DB_TAG", "SCCC_CLR_QPN", "QPC_PD", "QPC_DQPN", "QPC_SRQN",
           "QPC_RX_CQN", "QPC_TX_CQN", "CQC_CQN", "SRQC_SRQN", "SRQC_PD", "MPT_PD", "UD_WQE_PD",
           "UD_WQE_DQPN", "RC_WQE_XRC_SRQN", "SRQC_XRCD", "SRQC_XRC_CQN", "CmdqBaseHigh",
           "MPT_LKEY", "SGE_LKEY", "RC_WQE_RKEY", "WQE_INV_KEY", "QPCEX_DIP_CTX_IDX", "qp_num",
           "src_qp"}

# struct ibv_wc
COMPLETION = [Field(name, 8 * (offset + size) - 1, 8 * offset) for name, offset, size in (
    ("wr_id", 0, 8), ("status", 8, 4), ("opcode", 12, 4), ("vendor_err", 16, 4),
    ("byte_len", 20, 4), ("imm_data", 24, 4), ("qp_num", 28, 4), ("src_qp", 32, 4),
    ("wc_flags", 36, 4), ("pkey_index", 40, 2), ("slid", 42, 2), ("sl", 44, 1),
    ("dlid_path_bits", 45, 1))]
COMPLETION_BYTES = 46


@dataclass
class Record:
    name: str
    bits: int
    fields: list[Field]
    kept: int = 0  # the bits that a modification leaves as they are
    derived: str = ""  # a field that follows from object numbers, or numbers an event

    def show(self, field: Field) -> str:
        """The value of a field, less what is masked."""
        value, kept = field.read(self.bits & ~self.kept), field.read(self.kept)
        if kept == field.read(field.mask):
            return "kept"
        if kept:
            return f"{value:#x} with {kept:#x} kept"
        if field.name in NUMBERS or field.name == self.derived:
            return "number"
        if field.is_address or field.name in ADDRESSES:
            return "address" if value else "0"
        return str(value) if value < 256 else hex(value)


def moved(fields: list[Field], bits: int) -> list[Field]:
    return [replace(field, high=field.high + bits, low=field.low + bits) for field in fields]


def number_in(data: bytes) -> int:
    return int.from_bytes(data, "little")


def read(name: str, bits: int) -> int:
    return FIELDS[name].read(bits)


def mailbox_op(opcode: int) -> str:
    for level in range(3):
        name = MAILBOX_OPS.get(opcode - level, "")
        if name and (level == 0 or name.endswith("Bt0")):
            return name.replace("Bt0", f"Bt{level}")
    return f"mailbox {opcode:#x}"


def wqe_fields(bits: int, datagram: bool) -> list[Field]:
    """Of the fields that overlay each other, those that this WQE has."""
    opcode = WQE_OPCODES[read("WQE_OPCODE", bits)]
    prefixes = ["WQE_", "DWQE_", "UD_WQE_" if datagram else "RC_WQE_"]
    absent = ["RC_WQE_SQPN", "WQE_IMMTDATA" if opcode == "SendWithInv" else "WQE_INV_KEY"]
    sges = 0
    if opcode in WITHOUT_PAYLOAD:
        prefixes.append(WITHOUT_PAYLOAD[opcode])
        absent += ["RC_WQE_XRC", "WQE_MSG_", "WQE_IMMTDATA", "WQE_SGE_NUM", "WQE_INL_TYPE"]
    elif not datagram and not read("WQE_INLINE", bits):
        sges = min(read("WQE_SGE_NUM", bits), RC_SGES_IN_WQE)
    if opcode not in ATOMICS:
        absent += ["RC_WQE_SWAP_ADD", "RC_WQE_COMPARE"]
    if not read("WQE_INLINE", bits):
        absent.append("UD_WQE_INLINE")

    fields = [field for field in LAYOUTS["SendWqe"] if field.name.startswith(tuple(prefixes))
              and not field.name.startswith(tuple(absent))]
    for sge in range(sges):
        fields += moved(LAYOUTS["Sge"], RC_PAYLOAD_BIT + sge * SGE_BITS)
    return fields


class Trace:
    """`steps` holds each step's records, in order."""

    def __init__(self, path: Path, qpc_bytes: int) -> None:
        self.steps: dict[str, list[Record]] = {}
        self._qpc_bytes = qpc_bytes
        self._records: list[Record] = []
        self._last_command = ""
        self._datagram_qps: set[int] = set()
        self._sge_slots: set[tuple[int, int]] = set()  # the others hold data
        # Of what comes as often as timing or the choice of numbers has it, the first is compared.
        self._firsts: dict[str, Record] = {}

        case = ""
        for line in path.read_text().splitlines():
            kind, rest = line.split(" ", 1)
            if kind == "step":
                case = rest.strip("[]") if rest.startswith("[") else case
                name = case if rest.startswith("[") else f"{case}: {rest}"
                self._records = self.steps.setdefault(name, [])
            else:
                owner, index, data = rest.split(" ")
                self._add(kind, int(owner), int(index), bytes.fromhex(data))
        if self.steps.pop(f"{case}: end", None) is None:
            raise ValueError(f"{path} is cut short")
        self.steps["firsts"] = [self._firsts[kind] for kind in sorted(self._firsts)]

    def _add(self, kind: str, owner: int, index: int, data: bytes) -> None:
        bits = number_in(data)
        if kind == "register":
            name = REGISTERS[max(offset for offset in REGISTERS if offset <= owner)]
            self._records.append(Record(name, bits | owner << 32,
                                        [Field(name, 31, 0), Field("offset", 63, 32)]))
        elif kind == "command":
            self._add_command(index, bits)
        elif kind == "mailbox":
            self._add_context(owner, data)
        elif kind == "doorbell":
            self._add_doorbell(owner, index, bits)
        elif kind == "Sq":
            self._add_send_wqe(owner, bits)
        elif kind == "DirectWqe":
            self._records.append(Record(kind, bits, wqe_fields(bits, owner in self._datagram_qps)))
        elif kind == "Completion":
            self._records.append(Record(kind, number_in(data[:COMPLETION_BYTES]), COMPLETION))
        elif kind in ("Rq", "Srq") or (kind == "ExtendedSge" and (owner, index) in self._sge_slots):
            self._add_entry(kind, index, bits, SGE_BITS, LAYOUTS["Sge"])
        elif kind == "overflow":
            raise ValueError("the recorder had too many rings to watch")
        else:
            self._add_entry(kind, index, bits, SGE_BITS, [Field("value", SGE_BITS - 1, 0)])

    def _add_entry(self, name: str, slot: int, bits: int, size: int, fields: list[Field]) -> None:
        self._records.append(
            Record(name, bits | slot << size, fields + [Field("slot", size + 31, size)]))

    def _add_command(self, part: int, bits: int) -> None:
        opcode = read("CMD_OPCODE", bits)
        name = COMMANDS.get(opcode, f"command {opcode:#x}")
        fields = list(LAYOUTS["CommandHeader"])
        if name in BODIES:
            fields += moved(LAYOUTS[BODIES[name][part]], HEADER_BITS)
        if name == "PostMailbox":
            name = mailbox_op(read("MB_CMD", bits >> HEADER_BITS))
        self._last_command = name
        if name.endswith("Bt1"):
            self._firsts.setdefault(name, Record(name, bits, fields))
            self._records.pop()  # the poll that comes before every mailbox operation
        elif name == "ConfigureGmvPage" and read("CFG_GMV_BT_IDX", bits >> HEADER_BITS) >= GID_PAGES:
            self._firsts.setdefault(name, Record(name, bits, fields))
        else:
            self._records.append(Record(name, bits, fields))

    def _add_context(self, number: int, data: bytes) -> None:
        post = self._last_command
        layout = CONTEXTS.get(post.removeprefix("Create").removeprefix("Modify"))
        if layout is None:
            return
        size = self._qpc_bytes if layout == "Qpc" else CONTEXT_BYTES
        fields = [field for field in LAYOUTS[layout] if field.high < 8 * size]
        record = Record(layout, number_in(data[:size]), fields)
        if post.startswith("Modify"):
            record.kept = number_in(data[size : 2 * size])
        if layout == "Qpc":
            state = QP_STATES[read("QPC_QP_ST", record.bits)]
            record.name = f"Qpc to {state}"
            if read("QPC_FL", record.bits) == 0:
                record.derived = "QPC_UDPSPN"
            if read("QPC_XRC_QP_TYPE", record.bits):
                record.derived = "QPC_QKEY_XRCD"
            if state == "Init" and record.kept:
                record.name = "Qpc in Init"
            elif state == "Init":
                self._note_service(number, SERVICES[read("QPC_TST", record.bits)])
        self._records.append(record)

    def _note_service(self, qpn: int, service: str) -> None:
        self._sge_slots = {slot for slot in self._sge_slots if slot[0] != qpn}
        self._datagram_qps.discard(qpn)
        if service == "Ud":
            self._datagram_qps.add(qpn)

    def _add_doorbell(self, offset: int, bar: int, bits: int) -> None:
        place = [Field("BAR", 71, 64), Field("offset", 103, 72)]
        bits |= bar << 64 | offset << 72
        if REGISTERS.get(offset) == "EqDoorbell":
            queue = f"EqDoorbell {read('EQ_DB_CMD', bits)} {read('EQ_DB_TAG', bits)}"
            record = Record("EqDoorbell", bits, LAYOUTS["EqDoorbell"] + place, derived="EQ_DB_CI")
            self._firsts.setdefault(queue, record)
            return
        command = DOORBELLS[read("DB_CMD", bits)]
        absent = ("DB_PI", "DB_SL") if command.startswith("Cq") else ("DB_CQ_",)
        fields = [field for field in LAYOUTS["Doorbell"] if not field.name.startswith(absent)]
        self._records.append(Record(f"{command}Doorbell", bits, fields + place))

    def _add_send_wqe(self, qpn: int, bits: int) -> None:
        datagram = qpn in self._datagram_qps
        opcode = WQE_OPCODES[read("WQE_OPCODE", bits)]
        if opcode not in WITHOUT_PAYLOAD and not read("WQE_INLINE", bits):
            extended = read("WQE_SGE_NUM", bits) - (0 if datagram else RC_SGES_IN_WQE)
            first = read("WQE_MSG_START_SGE_IDX", bits)
            self._sge_slots.update((qpn, slot) for slot in range(first, first + extended))
        self._records.append(Record("SendWqe", bits, wqe_fields(bits, datagram)))
