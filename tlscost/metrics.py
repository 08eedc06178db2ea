"""The CEst formula, and the component that each operation belongs to."""

PEERS = ("client", "server")
BOTH = "both"  # the sum of the two peers
COMPONENTS = ("overhead", "auth", "pfs", "certificate", "record")

# What is left of a step once its operations are taken out.
OTHER = "other"

COMPONENT_OF = {
    "rsa_sign": "auth",
    "rsa_verify": "auth",
    "rsa_encrypt": "auth",
    "rsa_decrypt": "auth",
    "ecdsa_sign": "auth",
    "ecdsa_verify": "auth",
    "chain_rsa_verify": "auth",
    "chain_ecdsa_verify": "auth",
    "key_import": "auth",
    "ecdh_keygen": "pfs",
    "ecdh_secret": "pfs",
    "dh_keygen": "pfs",
    "dh_secret": "pfs",
    "certificate_parse": "certificate",
    "certificate_check": "certificate",
    "record_encrypt": "record",
    "record_decrypt": "record",
    "prf": "overhead",
    "finished_write": "overhead",
    "finished_parse": "overhead",
    "session_restore": "overhead",
    "cookie": "overhead",
    OTHER: "overhead",
}

# The regions that are no step of the handshake, and so lie outside its total.
SETUP, SEND, RECEIVE = OUTSIDE_HANDSHAKE = ("setup", "send", "receive")
TRANSFER = "transfer_"  # and so does each size of the record phase, numbered from 0
# And each certificate of the server's chain, parsed and verified again by itself. The leaf is 0.
CHAIN = "chain_"
# A step that runs again, or in pieces, is `client_hello`, then `client_hello#2`, and so on.
REPEAT = "#"
DIRECTIONS = (SEND, RECEIVE)
# In an imported profile, the part of the handshake that no one step can be named for.
UNATTRIBUTED = "unattributed"

CEST_WEIGHTS = {
    "Ir": 1,
    **dict.fromkeys(("Bcm", "Bim", "I1mr", "D1mr", "D1mw"), 10),
    **dict.fromkeys(("ILmr", "DLmr", "DLmw"), 100),
}

PAPI = "papi"
HOST_ENGINES = ("callgrind", PAPI)
# A device's own counter: under QEMU, in some other emulator at a serial port, or on a real board.
QEMU, EMULATOR, BOARD = DEVICE_ENGINES = ("qemu", "emulator", "board")
ENGINES = (*HOST_ENGINES, *DEVICE_ENGINES)

# For each metric, the engines that give it, the preferred one first, and their counters' weights.
METRICS: dict[str, dict[str, dict[str, int]]] = {
    "cest": {"callgrind": CEST_WEIGHTS},
    "instructions": {
        "callgrind": {"Ir": 1},
        PAPI: {"PAPI_TOT_INS": 1},
        QEMU: {"instructions": 1},
        EMULATOR: {"instructions": 1},
    },
    "cpu_ns": {PAPI: {"cpu_ns": 1}, BOARD: {"cpu_ns": 1}},
    "cycles": {PAPI: {"PAPI_TOT_CYC": 1}, BOARD: {"cycles": 1}},
}
# The metric that each engine gives on any machine. Of two engines, the first one's is the default.
USUAL_METRIC = {
    "callgrind": "cest",
    PAPI: "cpu_ns",
    QEMU: "instructions",
    EMULATOR: "instructions",
    BOARD: "cpu_ns",
}

FULL_RECORD_BYTES = 16384
DEFAULT_PAYLOAD_BYTES = 64
# Key exchanges within this much of each other form a cost group.
DEFAULT_TOLERANCE_PERCENT = 5.0


def is_handshake_step(region: str) -> bool:
    return region not in OUTSIDE_HANDSHAKE and not region.startswith((TRANSFER, CHAIN))


def origin_of(engine: str) -> str:
    return "emulated" if engine in (QEMU, EMULATOR) else "measured"
