"""`tlscost primitives` on the host and under QEMU."""

import csv
import hashlib
import hmac
import json
import shutil
import zlib
from contextlib import closing
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives import cmac, serialization
from cryptography.hazmat.primitives.asymmetric import padding, utils
from cryptography.hazmat.primitives.ciphers import Cipher, aead, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from hypothesis import given
from hypothesis import strategies as st

from support import FIXTURE, ON_C3, ROOT, level_keys, primitives, rows, shared, tlscost
from support.idf_stubs import SANITIZE
from tlscost.errors import InputError, MeasurementError
from tlscost.metrics import Engine
from tlscost.profiler.build.harness_files import HARNESS
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.primitives import program
from tlscost.profiler.primitives.algorithms import Algorithms
from tlscost.profiler.primitives.on_host import Process
from tlscost.profiler.primitives.protocol import OperationCase, OperationRequests, with_key
from tlscost.profiler.primitives.run import PrimitivePlan, run_primitives
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.result_lines import Features
from tlscost.store.folder import PRIMITIVES, read_primitives
from tlscost.store.manifest import read_manifest
from tlscost.store.measurements import PrimitiveMeasurement
from tlscost.store.reference import primitives_folder, reference_targets
from tlscost.targets import HOST, TARGETS
from tlscost.tls.primitives import (
    DEFAULT_SIZES,
    MOST_BYTES,
    catalogue,
    known_operations,
    patterns_of,
    select,
)

ON_HOST = ("--library", "3.6", "--engines", "callgrind", "--jobs", "1", "--no-footprint")
BUILDS = {HOST: BuildRequest("3.6"), "esp32c3": BuildRequest(undefines=("MBEDTLS_CMAC_C",))}
FAULTY = Algorithms((ROOT / "tests/c/faulty_algorithms.c",), "faulty", (HARNESS,))
REASONS = {
    "bad_answer": "differs from the known answer",
    "bad_vector": "hexadecimal digits",
    "bad_unchecked": "nothing checks it",
    "bad_leak": "never freed",
    "bad_state": "beyond its state_bytes",
    "bad_orphan": "no such operation",
    "bad_encrypt": "in the round trip, bad_decrypt gave another message",
    "bad_decrypt": "in the round trip, bad_decrypt gave another message",
    "blake2s": "its digest of 16 bytes differs",
    "bad_sign": "accepts a damaged input",
    "bad_verify": "accepts a damaged input",
    "bad_agreement": "`confirm` of bad_agreement returned -0x002A",
}


def chosen(*texts):
    return [each.name for each in select(patterns_of(texts), catalogue().values())]


def net_count(measurement):
    return measurement.costs.samples[0][0] - measurement.costs.timer_overhead[0][0]


@pytest.fixture(scope="module")
def on_c3(keys, tmp_path_factory):
    out = tmp_path_factory.mktemp("c3") / "results"
    operations = "aes128_cbc,aes128_setkey,aes128_cmac,rc4,sha256,ecdh_p192k1_keygen*,p256m_sign"
    flags = ("--library", "2.28", "--sizes", "16,100,4096", "--no-footprint")
    return out, primitives(out, operations, *ON_C3, *flags)


def test_costs_grow_with_size_and_leave_the_key_out(on_c3):
    out, found = on_c3
    assert rows("table", out) == list(found.values())
    count = {key: int(row["instructions"]) for key, row in found.items() if row["status"] == "ok"}
    for name in ("aes128_cbc_encrypt", "aes128_cbc_decrypt"):
        # The call itself is all that the 256 blocks share, and costs less than a key.
        block = (count[name, 4096] - count[name, 16]) / 255
        assert 0 < count[name, 16] - block < count["aes128_setkey_encrypt", 0] / 2
    assert count["aes128_setkey_decrypt", 0] > 2 * count["aes128_setkey_encrypt", 0]
    assert count["sha256", 4096] / count["sha256", 16] == pytest.approx(65, rel=0.2)
    row = found["rc4_decrypt", 100]
    assert (row["target"], row["origin"], row["cpu_ns"]) == ("esp32c3", "emulated", "")
    assert row["checks"] == "known_answer round_trip"


def test_a_cold_curve_pays_for_its_table(on_c3):
    cold, warm = (on_c3[1][f"ecdh_p192k1_keygen{suffix}", 0] for suffix in ("", "_warm"))
    assert (cold["context"], warm["context"]) == ("cold", "warm")
    assert int(cold["instructions"]) > 1.5 * int(warm["instructions"])


def test_what_cannot_run_names_its_fix(on_c3):
    for key, fix in {
        ("p256m_sign", 0): "--library 3.6",
        ("aes128_cmac", 16): "--define MBEDTLS_CMAC_C",
        ("aes128_cbc_encrypt", 100): "whole blocks of 16 bytes",
    }.items():
        row = on_c3[1][key]
        assert (row["status"], row["instructions"]) == ("unsupported", "")
        assert fix in row["reason"]


def test_a_second_run_adds_only_what_is_missing(on_c3, tmp_path):
    out = shutil.copytree(on_c3[0], tmp_path / "out")
    lines = (out / PRIMITIVES).read_text()
    (out / PRIMITIVES).write_text(lines + '{"operation":"sha2')
    flags = ("--out", out, *ON_C3, "--operations", "SHA-256", "--sizes", "16,32")
    assert "2 ok (1 from an earlier run)" in tlscost("primitives", *flags).stderr
    found = read_primitives(out)
    assert len(found) == len(lines.splitlines()) + 1
    # The link, which the first run left out, holds the hash and little else.
    assert all(2000 < found["sha256", size, "qemu"].code_bytes < 8000 for size in (16, 32))
    assert "seed" in tlscost("primitives", *flags, "--seed", "2", status=2).stderr


def test_merging(on_c3, tmp_path):
    primitives(tmp_path / "more", "md5,sha256", *ON_C3, "--sizes", "16", "--no-footprint")
    tlscost("merge", on_c3[0], tmp_path / "more", "--out", tmp_path / "both")
    merged = read_primitives(tmp_path / "both")
    assert merged.keys() - read_primitives(on_c3[0]).keys() == {("md5", 16, "qemu")}
    assert merged["sha256", 16, "qemu"] == read_primitives(tmp_path / "more")["sha256", 16, "qemu"]

    changed = merged["md5", 16, "qemu"].replace(code_sha256="0" * 64)
    (tmp_path / "more" / PRIMITIVES).write_text(changed.to_line())
    for other, cause in ((tmp_path / "more", "different code"), (FIXTURE, "other handshakes")):
        result = tlscost("merge", tmp_path / "both", other, "--out", tmp_path / "no", status=2)
        assert cause in result.stderr
    assert not (tmp_path / "no").exists()


def test_on_the_host_counts_repeat_and_p256m_chooses_its_library(programs_3_6, tmp_path):
    found = primitives(
        tmp_path / "a", "P256M_ecdh,rc4_setkey,md5", *ON_HOST[2:], "--sizes", "16,64"
    )
    assert read_manifest(tmp_path / "a").library.version.startswith("3.6")
    assert "--library 2.28" in found["rc4_setkey", 0]["reason"]
    row = found["p256m_ecdh", 0]
    assert (row["origin"], row["heap_peak_bytes"]) == ("measured", "0")
    assert int(row["cest"]) > int(row["instructions"]) > 10**6
    # Whatever ran before it.
    alone = primitives(tmp_path / "b", "md5", *ON_HOST, "--sizes", "64")
    assert alone["md5", 64] == found["md5", 64]


@pytest.fixture(scope="module", params=["esp32c3", pytest.param(HOST, marks=pytest.mark.slow)])
def faulty(request, keys, tmp_path_factory):
    plan = PrimitivePlan(
        target=TARGETS[str(request.param)],
        build=BUILDS[request.param],
        algorithms=[FAULTY],
        patterns=["bad", "blake2s"],
        sizes=[16],
        engines=[Engine.CALLGRIND],
        jobs=1,
        footprint=False,
    )
    out = tmp_path_factory.mktemp("faulty") / "results"
    outcomes = [
        run_primitives(each, out, Progress())
        for each in (plan, replace(plan, patterns=["sound*"], footprint=True))
    ]
    return plan, {m.operation: m for each in outcomes for m in each.entries}


def test_a_wrong_answer_never_counts(faulty):
    crash = "crashed" if faulty[0].target == HOST else "QEMU ended"
    for name, reason in {**REASONS, "bad_crash": crash}.items():
        measurement = faulty[1][name]
        assert (name, measurement.status, measurement.costs) == (name, "failed", None)
        assert reason in measurement.reason


def test_the_meters_read_what_is_known(faulty):
    plan, found = faulty
    idle, memory = found["sound_idle"], found["sound_memory"].costs.memory
    assert (net_count(idle), idle.costs.memory.heap_peak_bytes) == (1000, 0)
    assert idle.costs.memory.stack_peak_bytes <= 8
    nop_bytes = 1 if plan.target == HOST else 2
    assert 0 <= idle.code_bytes - 1000 * nop_bytes < 40
    assert (memory.heap_peak_bytes, memory.heap_largest_bytes) == (1000, 700)
    assert 2000 <= memory.stack_peak_bytes < 2150


@pytest.mark.slow
def test_a_hang_costs_one_timeout(faulty, tmp_path):
    plan = replace(faulty[0], patterns=["sound", "endless"], sizes=[16, 32], timeout_s=10)
    found = run_primitives(plan, tmp_path, Progress()).entries
    reasons = {(m.operation, m.size_bytes): m.reason for m in found}
    assert reasons["endless", 16].startswith("no result within 10 s")
    assert reasons["endless", 32].startswith("not tried")
    assert reasons["sound", 16] == reasons["sound", 32] == ""


def test_the_counted_output_is_what_openssl_gives(programs_3_6, tmp_path):
    """So the work that is counted is all of the work, at the size that its row says."""
    size = 1600
    message, header = bytes(i % 251 for i in range(size)), bytes(range(13))
    key = bytes.fromhex("2b7e151628aed2a6abf7158809cf4f3c")
    gcm = aead.AESGCM(bytes.fromhex("feffe9928665731c6d6a8f9467308308" * 2))
    ccm = aead.AESCCM(bytes.fromhex("43c1142877d9f450e12d7b6db47a85ba"))
    chacha = aead.ChaCha20Poly1305(bytes(range(0x80, 0xA0)))
    (tag := cmac.CMAC(algorithms.AES(key))).update(message)
    keys = level_keys("low")
    pem = (keys["low"].folder / "server-rsa.key").read_bytes()
    rsa = serialization.load_pem_private_key(pem, None)

    def aes(mode):
        return Cipher(algorithms.AES(key), mode).encryptor().update(message)

    def sealed(cipher, nonce):
        return cipher.encrypt(bytes.fromhex(nonce), message, header)

    expected = {
        "aes128_ecb_encrypt": aes(modes.ECB()),
        "aes128_cbc_encrypt": aes(modes.CBC(bytes(range(16)))),
        "aes256_gcm_encrypt": sealed(gcm, "cafebabefacedbaddecaf888"),
        "aes128_ccm_encrypt": sealed(ccm, "76becd9d27ca8a026215f32712"),
        "aes192_ccm_decrypt": message,
        "chacha20_poly1305_encrypt": sealed(chacha, "070000004041424344454647"),
        "aes128_cmac": tag.finalize(),
        "sha512": hashlib.sha512(message).digest(),
        "hmac_sha384": hmac.digest(b"\x0b" * 20, message, "sha384"),
        "rsa1024_sign": rsa.sign(message[:32], padding.PKCS1v15(), utils.Prehashed(SHA256())),
    }
    built = program.build_for_host(program.Parts(programs_3_6.library), timed=False, jobs=1)
    with closing(Process([built], tmp_path)) as worker:
        for name, output in expected.items():
            operation = catalogue()[name]
            case = OperationCase(operation, size if operation.block_bytes else None)
            answer = worker.run(OperationRequests(1).of(with_key(case, keys), check=False), 60).one(
                "output"
            )
            assert (name, answer) == (
                name,
                {"size": str(len(output)), "crc": str(zlib.crc32(output))},
            )


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("SHA-256", ["sha256"]),
        ("Sha256, sha256;MD5", ["md5", "sha256"]),
        ("AES-128-CBC", ["aes128_cbc_encrypt", "aes128_cbc_decrypt"]),
        ("aes1?2_ecb_e*", ["aes192_ecb_encrypt"]),
        ("hash", ["md5", "sha1", "sha256", "sha384", "sha512"]),
        ("p256-m", ["p256m_keygen", "p256m_ecdh", "p256m_sign", "p256m_verify"]),
        ("DH-8192", ["dh8192_keygen", "dh8192_secret"]),
    ],
)
def test_operations_as_people_spell_them(text, names):
    assert chosen(text) == names


@given(st.text("aeshr1256_-*?[], AES", max_size=12))
def test_any_selection_names_operations_or_is_refused(text):
    try:
        names = chosen(text)
    except InputError as error:
        assert "--list" in str(error)
    else:
        assert bool(names) == bool(text.strip(", "))


def test_listing_and_bad_input(tmp_path):
    listed = {row["operation"]: row["default"] for row in rows("primitives", "--list")}
    assert (listed["rsa2048_decrypt"], listed["rsa8192_decrypt"]) == ("yes", "no")
    out = ("--out", tmp_path / "out")
    for flags, message in (
        ((), "--out DIR"),
        ((*out, "--operations", "sha265"), "Did you mean sha256"),
        ((*out, "--sizes", "0"), "--sizes"),
        ((*out, "--sizes", "1MB"), "--sizes"),
        ((*out, "--target", "esp32"), "--port"),
        ((*out, "--target", "cortex-m4", "--engines", "papi"), "for the host"),
        (("--out", FIXTURE), "holds handshakes"),
    ):
        assert message in tlscost("primitives", *flags, status=2).stderr
    assert not (tmp_path / "out").exists()


@given(
    st.data(), st.none() | st.booleans() | st.integers(-1, 1) | st.text(max_size=2) | st.just([])
)
def test_a_damaged_line_is_refused_or_read_whole(on_c3, data, value):
    fields = json.loads(read_primitives(on_c3[0])["sha256", 16, "qemu"].to_line())
    place = data.draw(st.sampled_from([fields, fields["costs"], fields["costs"]["memory"]]))
    place[data.draw(st.sampled_from(sorted(place)))] = value
    try:
        read = PrimitiveMeasurement.from_line(json.dumps(fields))
    except ValueError:
        return
    assert json.loads(read.to_line()) == fields
    assert net_count(read) > 0 < read.costs.runs


@pytest.mark.parametrize("target", reference_targets(), ids=str)
def test_the_references_hold_the_default_set(target):
    found = read_primitives(primitives_folder(target, "3.6"))
    assert {key[:2] for key, each in found.items() if each.status == "ok" and each.code_bytes} == {
        (each.name, size)
        for each in select(["default", "outside"], known_operations().values())
        if each.family != "rc4"
        for size in (DEFAULT_SIZES if each.block_bytes else [None])
    }


@pytest.mark.slow
def test_the_reference_is_what_a_run_gives(tmp_path):
    reference = read_primitives(primitives_folder(TARGETS["esp32c3"], "3.6"))
    flags = ("--target", "esp32c3", "--library", "3.6", "--sizes", "1600")
    primitives(tmp_path, "aes256_gcm,x25519,p256m_verify", *flags)
    measured = read_primitives(tmp_path)
    assert len(measured) >= 3
    for key, each in measured.items():
        assert net_count(each) == pytest.approx(net_count(reference[key]), rel=0.01)
        assert each.code_bytes == pytest.approx(reference[key].code_bytes, rel=0.01)


@pytest.mark.slow
def test_p256m_takes_a_real_board_the_same_cycles_for_each_instruction(tmp_path):
    with shared("reference/device_figures.csv").open() as file:
        figures = [row for row in csv.DictReader(file) if row["chip"] == "STM32F091"]
    times_ms = [float(row["value"]) for row in figures if row["unit"] == "ms"]
    flags = ("--target", "cortex-m0", "--opt", "Os", "--no-footprint")
    found = primitives(tmp_path, "p256m", *flags).values()
    assert times_ms
    for time_ms, row in zip(times_ms, found, strict=True):
        assert 48_000 * time_ms / int(row["instructions"]) == pytest.approx(1.35, abs=0.01)


def test_cold_operations_cost_what_they_do_in_a_handshake():
    chosen = ("--target", "esp32c3", "--library", "3.6")
    alone = {row["operation"]: row for row in rows("table", *chosen, "--view", "primitives")}
    flags = ("--view", "operations", "--suites", "49195,49199,158", "--levels", "normal")
    names = {
        ("server", "rsa_sign"): "rsa2048_sign",
        ("server", "ecdsa_sign"): "ecdsa_p256_sign",
        ("client", "ecdsa_verify"): "ecdsa_p256_verify",
        ("client", "ecdh_keygen"): "ecdh_p256_keygen",
        ("client", "ecdh_secret"): "ecdh_p256_secret",
        ("client", "dh_keygen"): "dh2048_keygen",
    }
    inside = {
        (row["peer"], row["operation"]): int(row["cost"])
        for row in rows("table", *chosen, *flags)
        if (row["protocol"], row["resume"], row["client_auth"], row["group_choice"])
        == ("tls1.2", "none", "no", "level")
    }
    for key, name in names.items():
        assert int(alone[name]["instructions"]) == pytest.approx(inside[key], rel=0.03), name


@pytest.mark.slow
def test_2_28_under_sanitizers_on_the_largest_message(programs, tmp_path):
    built = program.build_for_host(
        program.Parts(programs.library), timed=False, jobs=1, flags=SANITIZE
    )
    requests = OperationRequests(1)
    with closing(Process([built], tmp_path)) as worker:
        present = Features.of(worker.ask("hello")).operations
        absent = catalogue().keys() - {n for n, o in catalogue().items() if o.c_name in present}
        assert absent == set(chosen("cmac,p256m"))
        for operation in catalogue().values():
            if operation.is_default and operation.c_name in present:
                assert present[operation.c_name] == operation.block_bytes
                case = OperationCase(operation, MOST_BYTES if operation.block_bytes else None)
                case = with_key(case, level_keys())
                assert worker.run(requests.of(case), 60).one("measured")["checks"].strip(",")

        sound = requests.of(OperationCase(catalogue()["aes128_cbc_encrypt"], 16)).run
        for old, new, reason in (
            ("size=16", "size=17", "wrong_size"),
            ("size=16", f"size={MOST_BYTES + 16}", "too_large"),
            ("key=0", "key=99999", "too_large"),
            ("key=0", "key=4", "not_loaded"),
            ("samples=1", "samples=26", "malformed"),
            ("aes128", "a" * 100, "malformed"),
            ("aes128", "aes129", "unknown_operation"),
        ):
            with pytest.raises(MeasurementError, match=reason):
                worker.ask(sound.replace(old, new))
