"""The reference results of mbedTLS 4 and wolfSSL hold what they promise, and answer."""

import re

import pytest

from support import prose, rows, tlscost
from tlscost.analysis.data.dataset import Dataset
from tlscost.store.folder import read_primitives
from tlscost.store.reference import (
    LIBRARIES,
    primitives_folder,
    reference_folder,
    reference_targets,
    series_name,
)
from tlscost.targets import TARGETS
from tlscost.tls.groups import GROUPS, is_hybrid
from tlscost.tls.libraries import TRAITS
from tlscost.tls.primitives import POST_QUANTUM
from tlscost.tls.suites import KEY_EXCHANGES, TLS13_KEY_EXCHANGES

NEWER = LIBRARIES[2:]


@pytest.mark.parametrize("library", NEWER)
@pytest.mark.parametrize("target", reference_targets(), ids=str)
def test_each_is_of_its_series_and_has_every_key_exchange(library, target):
    data = Dataset.read(reference_folder(target, library))
    manifest, entries = data.manifest, data.measurements.values()
    assert series_name(manifest.library_name, manifest.library.version) == library
    assert {each.status for each in entries} <= {"ok", "unsupported"}
    assert {cell.suite.key_exchange for cell in data.cells} >= set(KEY_EXCHANGES)
    done = [each.cell for each in entries if each.status == "ok"]
    traits = TRAITS[manifest.library_name]
    assert {(cell.protocol, cell.suite.key_exchange) for cell in done} >= {
        (protocol, name) for protocol in traits.protocols for name in TLS13_KEY_EXCHANGES
    }
    hybrids = set(filter(is_hybrid, GROUPS)) if traits.has_hybrid_groups else set()
    assert {cell.group for cell in done if is_hybrid(cell.group)} == hybrids
    assert target.is_host or {each.status for each in data.footprints.values()} == {"ok"}
    primitives = read_primitives(primitives_folder(target, library)).values()
    assert "ok" in {each.status for each in primitives} <= {"ok", "unsupported"}
    measured = {each.operation for each in primitives if each.status == "ok"}
    assert (measured >= POST_QUANTUM.keys()) == traits.has_hybrid_groups


@pytest.mark.parametrize("library", ["4", "wolfssl"])
@pytest.mark.parametrize(
    "command", ["recommend", "recommend --device esp32", "predict --device stm32f411"]
)
def test_a_short_answer_fits_a_screen(library, command):
    result = tlscost(*command.split(), "--library", library)
    lines = (result.stderr + result.stdout).splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 100


@pytest.mark.parametrize("library", ["4", "wolfssl"])
def test_each_stands_beside_3_6(library):
    found = rows("compare", "3.6", library, "--target", "cortex-m4")
    quantities = {row["quantity"] for row in found if row["section"] == "overview"}
    assert quantities >= {"total", "heap_and_stack_bytes", "flash_bytes", "wire_bytes"}


def test_a_hybrid_group_adds_its_key_and_its_ciphertext_and_code():
    sides = ("wolfssl@x25519", "wolfssl@X25519MLKEM768")
    found = rows("compare", *sides, "--device", "stm32f411", "--protocol", "tls1.3")
    first = {}
    for row in (each for each in found if each["section"] == "overview"):
        first.setdefault(row["quantity"], float(row["change"]))
    # FIPS 203, table 3.
    assert first["wire_bytes"] == pytest.approx(1184 + 1088, abs=8)
    assert min(first[name] for name in ("cpu_ms", "flash_bytes", "kem_decapsulate")) > 0


def test_every_caption_of_wolfssl_names_its_build():
    folder = reference_folder(TARGETS["cortex-m4"], "wolfssl-5.9")
    description = Dataset.read(folder).manifest.build.description
    assert description
    for command in ("table --suites 49195", "recommend", "predict --device stm32f411"):
        text = prose(tlscost(*command.split(), folder).stdout)
        assert description in " ".join(text.split()), command


def test_a_recommendation_names_a_large_stack_and_a_borrowed_group():
    flags = ["recommend", "--library", "wolfssl", "--device", "stm32f411"]
    text = prose(tlscost(*flags, "--groups", "X25519MLKEM768").stdout)
    assert re.search("ECDHE-ECDSA would cost .* more stack", text)
    assert re.search(r"resumed by session ticket .*, as run with \w+", text)
    assert "--emit c|openssl prints" in text


def test_the_last_line_of_a_footprints_caption_says_where_the_sizes_come_from():
    flags = ["--library", "wolfssl", "--target", "cortex-m4", "--view", "footprint"]
    last = tlscost("table", *flags).stdout.splitlines()[-1]
    assert last.startswith("Measured in programs linked for the cortex-m4")
    assert last.endswith("includes ML-KEM only with a hybrid group.")
