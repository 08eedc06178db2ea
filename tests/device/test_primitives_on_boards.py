"""The primitives at a serial port: the flashable image in an emulator, and the ESP-IDF application
against a stub for the SDK, whose cycles are made up."""

import subprocess
from pathlib import Path

import pytest

from support import ON_C3, PSK, primitives, rows, tlscost
from support.emulated_board import at, powered
from support.idf_stubs import APPLICATION, STUBS, compiler_for, plugged_in
from tlscost.tls.primitives import catalogue

FEW = ("--sizes", "32", "--no-footprint")
ON_ESP32 = ("--target", "esp32", "--real-board")


def test_the_image_is_flashed_and_counts_as_qemu_does(keys, tally, tmp_path):
    operations = "aes128_gcm_decrypt,hmac_sha1,rsa1024_setkey"
    flashing = ("--flash", "--log", tmp_path / "log")
    with powered(tmp_path / "tty", b"", tally) as board:
        port = ("--port", board.port)
        on_port = primitives(tmp_path / "port", operations, *ON_C3, *FEW, *port, *flashing)
        flags = ("--target", "esp32c3", *port, "--suites", PSK, "--levels", "low")
        result = tlscost("run", *flags, "--out", tmp_path / "no", status=2)
    assert "has the firmware for primitives" in result.stderr
    result = tlscost("import", tmp_path / "log", "--out", tmp_path / "no", status=2)
    assert "`tlscost primitives --port`" in result.stderr
    on_qemu = primitives(tmp_path / "qemu", operations, *ON_C3, *FEW)
    assert len(on_port) == 3
    for key, ours in on_port.items():
        assert (ours["status"], ours["origin"], ours["cycles"]) == ("ok", "emulated", "")
        # The linker shortens other references to variables in each layout.
        assert int(ours["instructions"]) == pytest.approx(
            int(on_qemu[key]["instructions"]), rel=0.01
        )
        for name in ("heap_peak_bytes", "stack_peak_bytes", "context_bytes"):
            assert ours[name] == on_qemu[key][name]


@pytest.mark.slow
def test_3_6_fits_the_chip_and_a_reset_costs_one_more_try(keys, tally, tmp_path):
    (built,) = rows("build", "--target", "esp32c3", "--primitives", "--library", "3.6")

    @at(b"measured ")
    def reset(board, line):
        board.reset()
        return line

    flash, chip = Path(built["path"]).read_bytes(), {"cycles_per_instruction": 2}
    with powered(tmp_path / "tty", flash, tally, reset, **chip) as board:
        flags = ("--target", "esp32c3", "--port", board.port, "--real-board", *FEW)
        found = primitives(tmp_path / "out", "aes128_cmac,rsa1024_setkey", *flags)
    assert board.boots == 2
    assert len(found) == 2
    for row in found.values():
        assert (row["status"], row["origin"], row["instructions"]) == ("ok", "measured", "")
        assert float(row["cpu_ns"]) == pytest.approx(25 * int(row["cycles"]))


@pytest.mark.slow
def test_the_handshakes_image_is_told_apart(image, tally, tmp_path):
    with powered(tmp_path / "tty", image, tally) as board:
        flags = ("--target", "esp32c3", "--port", board.port, "--out", tmp_path / "out")
        result = tlscost("primitives", *flags, status=2)
    assert "has the firmware for handshakes" in result.stderr
    assert "--idf --primitives" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def application(programs_3_6, tmp_path_factory):
    """From the list that the SDK's build reads, and under the sanitizers."""
    built = {row["item"]: row["path"] for row in rows("build", "--target", "esp32", "--primitives")}
    files = [file for place in (APPLICATION, STUBS) for file in place.glob("*.c")]
    files = [file for file in files if file.name != "spin.c"]
    files += Path(built["sources"]).read_text().splitlines()
    program = tmp_path_factory.mktemp("application") / "application"
    flags = ["-DCONFIG_MBEDTLS_HARDWARE_AES=1", "-ffunction-sections", "-fdata-sections"]
    flags += ["-Wl,--gc-sections", "-no-pie", "-o", program]
    library = programs_3_6.library
    files.append(library.archive(probed=False))
    subprocess.run([*compiler_for(library), *files, *flags], check=True)
    return program


def test_the_sdks_application_passes_every_check(application, keys, tmp_path):
    with plugged_in(application) as port:
        found = primitives(tmp_path, "default", *ON_ESP32, "--port", port, "--sizes", "48")
    assert len(found) == sum(each.is_default for each in catalogue().values())
    for row in found.values():
        assert row["status"] == ("unsupported" if row["family"] in ("rc4", "p256m") else "ok")
    # It allocates once, which is all that costs the stub anything.
    row = found["aes128_gcm_setkey", 0]
    assert (row["cycles"], row["accelerators"], row["code_bytes"]) == ("100", "aes", "")
    assert float(row["cpu_ns"]) == pytest.approx(100 / 0.240, abs=1)


def test_out_of_memory_spoils_no_later_operation(application, keys, tmp_path):
    with plugged_in(application, HEAP_BYTES=2500) as port:
        found = primitives(tmp_path, "rsa2048_verify,x25519_secret", *ON_ESP32, "--port", port)
    assert [row["status"] for row in found.values()] == ["unsupported", "ok"]
    assert "out of memory" in found["rsa2048_verify", 0]["reason"]
