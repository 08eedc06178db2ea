"""`crosscheck_esp32.sh --idf`, with a stub for idf.py. The board pretends its cycles."""

import os
import re
import subprocess
import sysconfig
import tarfile

import pytest

from support import DEADLINE_S, PSK, ROOT
from support.emulated_board import powered
from tlscost.analysis.predict.devices.profile_file import load_profile

STUB = '#!/bin/sh\necho "idf.py $*" >&2\nexit "${IDF_STATUS:-0}"\n'


@pytest.fixture
def script(tmp_path):
    (tmp_path / "sdk").mkdir()
    (tmp_path / "sdk/idf.py").write_text(STUB)
    (tmp_path / "sdk/idf.py").chmod(0o755)

    def run(*flags, status=0, sdk="sdk", **variables):
        path = f"{tmp_path / sdk}:{sysconfig.get_path('scripts')}:{os.defpath}"
        result = subprocess.run(
            [ROOT / "scripts/crosscheck_esp32.sh", "a b", "--idf", *map(str, flags)],
            cwd=tmp_path,
            env=os.environ | {"PATH": path} | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=DEADLINE_S,
        )
        assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.mark.slow
def test_it_builds_warns_flashes_measures_and_calibrates(script, image, tally, tmp_path):
    few = ("--real-board", "--suites", PSK, "--levels", "low")
    with powered(tmp_path / "tty", image, tally, cycles_per_instruction=3) as board:
        flashed = script("--port", board.port, "--flash", *few)
        kept = script("--port", board.port, *few)
    steps = re.findall(r"(?m) (build|flash)$|(OVERWRITES)", flashed.stderr)
    assert list(map("".join, steps)) == ["build", "build", "OVERWRITES", "flash", "flash"]
    assert flashed.stderr.count("configs/no-mpi") == 2 and "idf.py" not in kept.stderr

    table = re.findall(r"(?m)^tls1.2 +PSK +client +low +(.*)", flashed.stdout)
    board_cycles, predicted, error, _, host = table[0].replace(",", "").split()
    assert float(error) == pytest.approx(100 * (int(predicted) / int(board_cycles) - 1), abs=0.01)
    assert len(table) == 2 and int(host) > 0
    assert "Times are from its timing model" in " ".join(flashed.stdout.split())
    out = tmp_path / "a b"
    factors = load_profile(str(out / "my-esp32c3.toml")).cycles_per_instruction
    assert factors["hashes"].value.typical == pytest.approx(3, rel=0.01)
    assert (out / "my-esp32c3.toml.~1~").exists()
    with tarfile.open(out / "esp32c3-board.tar.gz") as archive:
        texts = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
    assert {"my-esp32c3.toml", "esp32c3-as-flashed/measurements.jsonl"} <= texts.keys()
    assert not any(b"PRIVATE KEY" in text or bytes(tmp_path) in text for text in texts.values())


def test_nothing_is_flashed_after_a_failed_build(script):
    said = script("--port", os.devnull, "--flash", status=2, IDF_STATUS="1").stderr
    assert "Nothing was flashed" in said and " flash\n" not in said


@pytest.mark.parametrize(
    ("flags", "error"), [("--flash=no", "takes no value"), ("--flash --dry-run", "No such option")]
)
def test_nothing_is_flashed_after_a_mistyped_flag(script, flags, error):
    said = script("--port", os.devnull, *flags.split(), status=2).stderr
    assert error in said and "idf.py" not in said


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("--flash", "Pass its --port"),
        (f"--port {os.devnull} --real-board=no", "--real-board takes no value"),
        ("--port absent --flash", "there is no port absent"),
        (f"--port {os.devnull} --flash", "idf.py is not on the path"),
        (f"--port {os.devnull} --library 3.6", "Leave out --library"),
        (f"--port {os.devnull} --target cortex-m4", "--idf takes esp32,"),
    ],
)
def test_what_is_missing_is_named(script, flags, error):
    assert error in script(*flags.split(), status=2, sdk="none").stderr
