"""Which C files go into which program, and the hashes that tell one harness from another."""

from pathlib import Path

from tlscost.profiler.build import cache

HARNESS = cache.BUNDLED / "harness"
C3_PORT = cache.BUNDLED / "esp32" / "c3"
# A build's table of functions, and its name in the build that supplies a missing peer.
TLS_TABLE, DEFAULT_PEER_TABLE = "tlscost_linked_tls", "tlscost_default_peer_tls"
# Its value is the role that the second build takes.
DEFAULT_PEER_MACRO = "TLSCOST_DEFAULT_PEER"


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
    return portable() + _files("device/*", "device/handshakes/*", *heap)


def load() -> list[Path]:
    """Interrupts and capped heaps, which the chip's ordinary image has no room for."""
    return _files(*(f"device/{n}" for n in ("capped_heap", "first_fit", "interrupts", "load")))


def bound_to_library() -> list[Path]:
    """Those of a device's files that are compiled once for each build of the library in it."""
    return _files("mbedtls/*")


def never_measured() -> list[Path]:
    """A device compiles these for size, which leaves the chip more heap."""
    return _files(
        *("core/peer", "core/report", "core/scenario"),
        *("device/handshakes/both_peers", "device/handshakes/wire", "mbedtls/tls"),
        *("device/frames", "device/request", "device/serve"),
        *("mbedtls/negotiated", "mbedtls/step_names", "mbedtls/suites", "mbedtls/unsupported"),
    )


def footprint() -> list[Path]:
    """The least application."""
    names = ("footprint/main", "setup", "compat", "resumption", "datagrams", "psa_state")
    return _files(*(f"mbedtls/{name}" for name in names))


def _primitives() -> list[Path]:
    return _files(
        *(f"core/{name}" for name in ("probes", "report", "seeded", "stack")),
        *("mbedtls/library", "mbedtls/psa_state", "device/frames", "device/request"),
        *(f"primitives/{n}" for n in ("checks", "measure", "requests", "trial")),
    )


def primitives_on_host(*, timed: bool) -> list[Path]:
    port = ["primitives/on_host", "host/cold_start", "host/counted/landmarks", "host/platform"]
    if timed:
        port += ["primitives/fresh_states", "host/timed/papi_counters"]
    return _primitives() + _files(*port)


def primitives_on_device(*, bare: bool = True) -> list[Path]:
    port = ["primitives/on_device", "device/counter", "device/serve"]
    if bare:
        port.append("device/bare/*")
    return _primitives() + _files(*port) + load()


def _sha256(folders: list[Path], *selections: list[Path]) -> str:
    """Of these folders, of what every program shares, and of which files are chosen for what."""
    folders = [HARNESS / "core", HARNESS / "mbedtls", *folders]
    files = [file for folder in folders for file in folder.rglob("*.*")]
    files = [file for file in files if file.suffix in (".c", ".h", ".S", ".ld")]
    chosen = [" ".join(f.relative_to(HARNESS).as_posix() for f in each) for each in selections]
    return cache.digest(cache.digest_files(cache.BUNDLED, [*HARNESS.glob("*.h"), *files]), *chosen)


def host_sha256() -> str:
    folders = [HARNESS / "host", cache.BUNDLED / "client", cache.BUNDLED / "server"]
    return _sha256(folders, host(timed=False), host(timed=True))


def device_sha256() -> str:
    folders = [HARNESS / "device", HARNESS / "qemu", C3_PORT]
    return _sha256(folders, device(), load(), bound_to_library(), never_measured())


def primitives_sha256() -> str:
    folders = [*(HARNESS / name for name in ("primitives", "host", "device", "qemu")), C3_PORT]
    return _sha256(folders, primitives_on_host(timed=True), primitives_on_device())
