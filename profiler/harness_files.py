"""Which C files go into which program, and the hashes that tell one harness from another."""

from pathlib import Path

from tlscost.profiler import cache

HARNESS = cache.BUNDLED / "harness"
C3_PORT = cache.BUNDLED / "esp32" / "c3"
# A build's table of functions, and its name in the build that supplies a missing peer.
TLS_TABLE, DEFAULT_PEER_TABLE = "tlscost_own_endpoint", "tlscost_stand_in_endpoint"
# Its value is the role that the second build takes.
DEFAULT_PEER_MACRO = "TLSCOST_STAND_IN"


def _files(*patterns: str) -> list[Path]:
    """The C files that match, under harness/."""
    found = {pattern: sorted(HARNESS.glob(f"{pattern}.c")) for pattern in patterns}
    if missing := [pattern for pattern, files in found.items() if not files]:
        raise FileNotFoundError(f"{HARNESS} has no {missing[0]}.c. Install tlscost again.")
    return [file for files in found.values() for file in files]


def portable() -> list[Path]:
    """A peer and its library, without any port."""
    return _files("core/*", "mbedtls/*")


def host(*, timed: bool) -> list[Path]:
    jobs = ["host/timed/*"] if timed else ["host/counted/*", "mbedtls/memoised/*"]
    return portable() + _files("host/*", *jobs)


def device(*, bare: bool = True) -> list[Path]:
    """Without the board's port. An SDK brings its own heap, and so is not `bare`."""
    heap = ["device/bare/*"] if bare else []
    return portable() + _files("mbedtls/device/*", "device/*", "device/handshakes/*", *heap)


def bound_to_library() -> list[Path]:
    """Those of a device's files that are compiled once for each build of the library in it."""
    return portable() + _files("mbedtls/device/*")


def never_measured() -> list[Path]:
    """A device compiles these for size, which leaves the chip more heap."""
    names = ("frames", "handshakes/program", "identity", "request", "serve")
    return _files(*(f"device/{name}" for name in names))


def footprint() -> list[Path]:
    """The least application."""
    names = ("footprint/main", "setup", "compat", "resumption", "datagrams", "psa_state")
    return _files(*(f"mbedtls/{name}" for name in names), "core/peer", "core/transport")


def _primitives() -> list[Path]:
    return _files(
        *(f"core/{name}" for name in ("probes", "report", "seeded", "stack")),
        *("mbedtls/psa_state", "device/frames", "device/request"),
        *(f"primitives/{n}" for n in ("allocation", "checks", "measure", "requests", "trial")),
    )


def primitives_on_host(*, timed: bool) -> list[Path]:
    port = ["primitives/on_host", "host/cold_start", "host/counted/landmarks", "host/platform"]
    if timed:
        port += ["primitives/fresh_states", "host/timed/papi_counters"]
    return _primitives() + _files(*port)


def primitives_on_device(*, bare: bool = True) -> list[Path]:
    names = ("counter", "identity", "serve", "capped_heap", "first_fit", "interrupts", "load")
    port = ["primitives/on_device", "mbedtls/device/build_options"]
    port += [f"device/{name}" for name in names]
    if bare:
        port += ["device/bare/*", "mbedtls/device/uptime"]
    return _primitives() + _files(*port)


def _sha256(*folders: Path) -> str:
    """Of these folders, and of all that every program shares."""
    folders = (HARNESS / "core", HARNESS / "mbedtls", *folders)
    files = [file for folder in folders for file in folder.rglob("*.*")]
    files = [file for file in files if file.suffix in (".c", ".h", ".S", ".ld")]
    return cache.digest_files(cache.BUNDLED, [*HARNESS.glob("*.h"), *files])


def host_sha256() -> str:
    return _sha256(HARNESS / "host", cache.BUNDLED / "client", cache.BUNDLED / "server")


def device_sha256() -> str:
    return _sha256(HARNESS / "device", HARNESS / "qemu", C3_PORT)


def primitives_sha256() -> str:
    return _sha256(*(HARNESS / name for name in ("primitives", "host", "device", "qemu")), C3_PORT)
