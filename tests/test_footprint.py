"""Flash and static RAM, from real links."""

import subprocess
from dataclasses import replace

import pytest

import tlscost as api
from support import DEADLINE_S, ECDHE_ECDSA, PSK, device_order, ids, rows, tlscost
from tlscost.cost_model import PEERS
from tlscost.levels import LEVELS
from tlscost.profiler.build_request import BuildRequest
from tlscost.profiler.device import qemu
from tlscost.profiler.device.answers import read_answer
from tlscost.profiler.device.firmware import build_firmware, prepare_firmware
from tlscost.profiler.device.footprint import Linker
from tlscost.profiler.device.minimal_config import minimal_config
from tlscost.profiler.library import build_library
from tlscost.profiler.progress import Progress
from tlscost.reference import reference_folder
from tlscost.suites import catalogue

ECDSA_CBC_SHA384, DHE_PSK = 49188, 170
C3 = reference_folder("esp32c3")


@pytest.fixture(scope="module")
def firmware():
    return prepare_firmware("esp32c3", BuildRequest(), 2, Progress())


@pytest.fixture(scope="module")
def linked(keys, tmp_path_factory):
    out = tmp_path_factory.mktemp("linked") / "results"
    selection = ["--suites", ids([PSK, ECDHE_ECDSA, ECDSA_CBC_SHA384]), "--levels", "normal"]
    tlscost("run", "--target", "esp32c3", "--out", out, *selection, "--no-records")
    return out


def test_each_peer_holds_its_own_modules_alone(linked, firmware):
    table = rows("table", linked, "--view", "footprint")
    flash = {(row["key_exchange"], row["peer"]): int(row["flash_bytes"]) for row in table}
    assert list(flash) == [(name, peer) for name in ("PSK", "ECDHE-ECDSA") for peer in PEERS]
    listing = subprocess.check_output(["riscv64-unknown-elf-size", firmware.emulated], text=True)
    everything = int(listing.splitlines()[1].split()[0])
    assert 15_000 < flash["PSK", "client"] < flash["ECDHE-ECDSA", "client"] / 2 < everything / 4
    both = minimal_config(firmware.library, "PSK", PEERS, LEVELS["normal"], "AES-128-GCM-SHA256")
    assert Linker(firmware).sizes(both)[0] > max(flash["PSK", peer] for peer in PEERS) + 1000
    # AES computes its tables into RAM: 2 S-boxes, 8 tables of 256 words, and 10 round constants.
    assert all(0 <= int(row["static_ram_bytes"]) - 8744 < 300 for row in table)
    assert list(api.load(linked).footprints["flash_bytes"]) == list(flash.values())


def test_a_predicted_size_is_near_its_real_link(linked, firmware):
    by_suite = {int(row["suite_id"]): row for row in rows("recommend", linked)}
    assert by_suite[ECDHE_ECDSA]["flash_origin"] == "measured"
    assert by_suite[ECDSA_CBC_SHA384]["flash_origin"] == "predicted"
    cipher = catalogue()[ECDSA_CBC_SHA384].cipher
    config = minimal_config(firmware.library, "ECDHE-ECDSA", ("client",), LEVELS["normal"], cipher)
    real = Linker(firmware).sizes(config)[0]
    assert real > int(by_suite[ECDHE_ECDSA]["flash_bytes"]) + 5000
    assert int(by_suite[ECDSA_CBC_SHA384]["flash_bytes"]) == pytest.approx(real, rel=0.02)


@pytest.mark.parametrize("suite_id", [DHE_PSK, ECDHE_ECDSA])
def test_a_minimal_configuration_completes_a_handshake(firmware, keys, suite_id):
    """A size is worth nothing if the program could not connect."""
    suite, level, full = catalogue()[suite_id], LEVELS["low"], firmware.library
    config = minimal_config(full, suite.key_exchange, PEERS, level, suite.cipher)
    # The harness finds the PRF through the function that this option exports.
    unused = full.configuration.keys() - config.keys() - {"MBEDTLS_SSL_EXPORT_KEYS"}
    undefined = tuple(sorted(n for n in unused if "VERSION_" not in n and not n.endswith("_H")))
    toolchain = replace(full.toolchain, undefined=(*full.toolchain.undefined, *undefined))
    library = build_library(full.source, full.preset, 2, Progress(), toolchain)
    assert "MBEDTLS_RSA_C" not in library.configuration
    with qemu.emulate(build_firmware(firmware.core, library, 2)) as device:
        bodies = device.run(device_order(suite.id), DEADLINE_S)
    measurement = read_answer(bodies).measurement
    assert (measurement.status, measurement.reason) == ("ok", "")


def test_max_flash_decides():
    needs = ["--pfs", "--asymmetric-auth", "--no-deprecated"]
    free = rows("recommend", C3, *needs)
    limit = int(free[0]["flash_bytes"]) - 3000
    result = rows("recommend", "--library", "2.28", *needs, "--max-flash", limit)
    assert [row["suite"] for row in result] == [
        row["suite"] for row in free if int(row["flash_bytes"]) <= limit
    ]
    assert (result[0]["target"], result[0]["key_exchange"]) == ("esp32c3", "ECDHE-ECDSA")
    assert (
        f"--max-flash {limit} decides it"
        in tlscost("recommend", "--library", "2.28", *needs, "--max-flash", limit).stdout
    )
    least = min(int(row["flash_bytes"]) for row in free)
    refusal = tlscost(
        "recommend", "--library", "2.28", *needs, "--max-flash", "20kB", status=3
    ).stderr
    assert f"--max-flash 20000 (the least is {least:,} bytes" in refusal
    assert "--opt Os" in refusal
    assert tlscost("recommend", C3, "--max-flash", "1MB").stdout.count("    MBEDTLS_TLS_") == 1


def test_a_build_for_size_is_smaller_and_slower(linked, tmp_path):
    selection = ["--suites", PSK, "--levels", "normal", "--no-records"]
    tlscost("run", "--target", "esp32c3", "--opt", "Os", "--out", tmp_path / "small", *selection)
    small, fast = (
        rows("recommend", each, "--suites", PSK, "--bytes", 0)[0]
        for each in (tmp_path / "small", linked)
    )
    assert int(small["flash_bytes"]) < 0.95 * int(fast["flash_bytes"])
    assert int(small["cost"]) > int(fast["cost"])
    assert "at -Os" in tlscost("table", tmp_path / "small", "--view", "footprint").stdout
    assert "-O2 against -Os" in tlscost("crosscheck", tmp_path / "small").stdout
    assert "Choose from Os" in tlscost("build", "--opt", "fast", status=2).stderr


def test_where_there_are_no_sizes(linked, keys, tmp_path):
    for command in (["table", "--view", "footprint"], ["recommend", "--max-flash", "90kB"]):
        assert "run --target esp32c3" in tlscost(*command, reference_folder(), status=2).stderr
    selection = ["--suites", PSK, "--levels", "normal", "--no-records", "--no-footprint"]
    tlscost("run", "--target", "esp32c3", "--out", tmp_path / "bare", *selection)
    refusal = tlscost("table", tmp_path / "bare", "--view", "footprint", status=2).stderr
    assert "or had --no-footprint" in refusal
    tlscost("merge", tmp_path / "bare", linked, "--out", tmp_path / "both")
    view = ["--view", "footprint"]
    assert rows("table", tmp_path / "both", *view) == rows("table", linked, *view)
