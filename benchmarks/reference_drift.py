"""Says how far the reference results of an earlier harness lie from what today's measures.

    reference_drift.py [TREE_OF_4.0]

It measures a sample of each such folder again. Other keys move a cost too, so it first gives the
change of what needs no public key: PSK handshakes, ciphers and hashes.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import tlscost
from tlscost.profiler.backends.mbedtls.library import MbedtlsLibrary
from tlscost.profiler.backends.wolfssl.library import WolfsslLibrary
from tlscost.profiler.build.harness_files import timing_sha256
from tlscost.profiler.platforms.avr.programs import harness_sha256 as avr_sha256
from tlscost.store import reference
from tlscost.store.manifest import FILE_NAME, Manifest, read_manifest
from tlscost.tls.libraries import MBEDTLS, series_of

HANDSHAKES = "run --levels normal --suites 168,49195,49199 --engines callgrind"
PRIMITIVES = (
    "primitives --engines callgrind --no-footprint --operations aes128_gcm_encrypt,sha256,"
    "chacha20_poly1305_encrypt,ecdh_p256_secret,ecdsa_p256_verify,rsa2048_verify"
)
CASE = ["suite_id", "protocol", "resume", "client_auth", "level", "group", "peer", "metric"]
PROGRAM = ["key_exchange", "cipher", "protocol", "resume", "client_auth", "level", "group", "peer"]
MEMORY = ["heap_peak_bytes", "stack_peak_bytes"]


def is_current(manifest: Manifest) -> bool:
    files = (MbedtlsLibrary if manifest.library_name == MBEDTLS else WolfsslLibrary).harness
    todays = (files.host_sha256(), files.device_sha256(), files.primitives_sha256(), avr_sha256())
    has_todays_model = not manifest.timing or manifest.timing.plugin_sha256 == timing_sha256()
    return manifest.build.harness_sha256 in todays and has_todays_model


def worst(old: pd.DataFrame, new: pd.DataFrame, key: list[str], column: str) -> str:
    """A size's change is in bytes, and a cost's in percent."""
    both = old.dropna(subset=column).merge(new.dropna(subset=column), on=key)
    if both.empty:
        return "-"
    before, after = both[f"{column}_x"].astype(float), both[f"{column}_y"].astype(float)
    if column.endswith("_bytes"):
        return f"{max(after - before, key=abs):+.0f} B"
    return f"{max(after / before - 1, key=abs):+.2%}"


def drift(folder: Path, library: str, out: Path) -> dict[str, str]:
    manifest = read_manifest(folder)
    words = (PRIMITIVES if manifest.is_of_primitives else HANDSHAKES).split()
    if not manifest.target.is_host:
        words = [word for word in words if word not in ("--engines", "callgrind")]
    words += ["--library", library, "--target", manifest.target.name, "--out", str(out)]
    done = subprocess.run([sys.executable, "-m", "tlscost", *words], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{folder.name}: {done.stderr}")
    if (version := read_manifest(out).library.version) != manifest.library.version:
        sys.exit(f"{folder.name} is of {manifest.library.version}, and this machine has {version}.")
    old, new = tlscost.load(folder), tlscost.load(out)
    if manifest.is_of_primitives:
        key = ["operation", "size_bytes"]
        of_bytes = new.primitives.dropna(subset="size_bytes")
        found = {"without keys": worst(old.primitives, of_bytes, key, "instructions")}
        columns = ["instructions", *MEMORY]
        return found | {each: worst(old.primitives, new.primitives, key, each) for each in columns}
    psk = new.handshakes.query("key_exchange == 'PSK'")
    found = {"without keys": worst(old.handshakes, psk, CASE, "total")}
    found |= {
        each: worst(old.handshakes, new.handshakes, CASE, each) for each in ["total", *MEMORY]
    }
    per_byte = worst(
        old.records, new.records, ["cipher", "protocol", "direction", "metric"], "per_byte"
    )
    flash = worst(old.footprints, new.footprints, PROGRAM, "flash_bytes")
    return found | {"per_byte": per_byte, "flash_bytes": flash}


def main(tree_of_4: str = "") -> None:
    folders = sorted(file.parent for file in reference.ROOT.rglob(FILE_NAME))
    earlier = [each for each in folders if not is_current(read_manifest(each))]
    print(f"{len(folders) - len(earlier)} of {len(folders)} folders are of today's harness.")
    for folder in earlier:
        manifest = read_manifest(folder)
        library = series_of(manifest.library.version)
        if manifest.library_name != MBEDTLS:
            library = manifest.library_name
        elif library.startswith("4."):
            library = tree_of_4
        if not library:
            print(f"{folder.name}: not measured, for want of a tree of mbedTLS 4.0")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            found = drift(folder, library, Path(scratch, "results"))
        print(f"{folder.name}:", ", ".join(map(" ".join, found.items())), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
