"""Primitives, least configurations and `tune` on mbedTLS 4.

conda-forge's 4.1 gives its headers and archives. The tests that compile the library take a source
tree from TLSCOST_TEST_LIBRARY_4.
"""

import os
import re
import subprocess
from dataclasses import replace

import pytest

import tlscost as api
from support import DEADLINE_S, ECDHE_ECDSA, PSK, level_keys, rows, tlscost
from support.conda import conda_prefix
from tlscost.metrics import PEERS
from tlscost.profiler.backends.mbedtls import wants
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import (
    documented_options,
    options_of_tls,
)
from tlscost.profiler.backends.mbedtls.minimal_config import as_written, least_options
from tlscost.profiler.backends.mbedtls.tuning.header import header_texts
from tlscost.profiler.backends.mbedtls.tuning.tuner import MbedtlsTuner
from tlscost.profiler.build.firmware import prepare_firmware
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.platforms.qemu import platform
from tlscost.profiler.platforms.serial.requests import connection_request
from tlscost.profiler.platforms.serial.responses import read_response
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.matrix import group_of
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.cell import Cell
from tlscost.store.conditions import Load, RecordOptions
from tlscost.store.footprints import FootprintKey
from tlscost.targets import TARGETS
from tlscost.tls.levels import LEVELS

pytestmark = pytest.mark.slow

ECDHE_RSA, ECDHE_PSK_CBC_SHA, PSK_CCM_8, PSK_NULL = 49199, 49205, 49320, 176
AES_128, AES_256, CHACHA20 = 0x1301, 0x1302, 0x1303
CONNECTIONS = [
    (PSK_CCM_8, {"protocol": "dtls1.2", "resume": "id"}),
    (PSK_NULL, {}),
    (ECDHE_PSK_CBC_SHA, {}),
    (ECDHE_RSA, {"group": "x25519", "resume": "ticket", "client_auth": "yes"}),
    (AES_128, {"protocol": "tls1.3", "key_exchange": "PSK"}),
    (AES_256, {"protocol": "tls1.3", "key_exchange": "ECDHE-RSA"}),
    (CHACHA20, {"protocol": "tls1.3", "key_exchange": "ECDHE-ECDSA", "resume": "ticket"}),
]


@pytest.fixture(scope="module")
def tree():
    return os.environ.get("TLSCOST_TEST_LIBRARY_4") or pytest.skip(
        "TLSCOST_TEST_LIBRARY_4 names no tree of mbedTLS 4"
    )


def scenario_of(suite_id, group="", **axes):
    cell = Cell(library="", suite_id=suite_id, level="normal", group="", payload_bytes=64, **axes)
    cell = cell.replace(group=group or group_of(cell.suite, LEVELS["normal"]))
    return Scenario(cell, level_keys()["normal"], RecordOptions())


def least_modules(library, scenario):
    """Of both peers."""
    keys = (FootprintKey.of(scenario.cell, peer) for peer in PEERS)
    return {n: v for key in keys for n, v in least_options(library, key, scenario).items()}


def save(texts, folder):
    for name, text in texts.items():
        (folder / name).write_text(text)


def derived_from(texts, library, folder):
    """The macros in effect, when the headers are passed as their comment says."""
    save(texts, folder)
    command = ["gcc", "-E", "-dM", f"-I{folder}", f"-I{library.source.folder}/include"]
    command += ["-DMBEDTLS_CONFIG_FILE=<mbedtls_config.h>"]
    command += ["-DTF_PSA_CRYPTO_CONFIG_FILE=<crypto_config.h>"]
    command += [library.source.folder / "include/mbedtls/build_info.h"]
    return names_in(subprocess.check_output(command, text=True))


def names_in(header):
    return set(re.findall(r"^#define (\w+)(?<!_H)\b", header, re.MULTILINE))


@pytest.mark.parametrize(("suite_id", "axes"), CONNECTIONS)
def test_the_wants_give_the_least_modules_and_no_other(programs_4, tmp_path, suite_id, axes):
    library = programs_4.library
    modules = least_modules(library, scenario_of(suite_id, **axes))
    texts = header_texts(as_written(modules, library.source), library.source, "O2", ["A remark."])
    tls, crypto = map(names_in, texts.values())
    assert tls <= set(options_of_tls(library.source))
    assert crypto <= documented_options(library.source).keys() - options_of_tls(library.source)
    # 4.1 has no module for ECDH, and CBC brings the cipher layer.
    compared = wants.DERIVED - {"MBEDTLS_ECDH_C", "MBEDTLS_CIPHER_C"}
    assert derived_from(texts, library, tmp_path) & compared == modules.keys() & compared


def tuned(library, scenario, **changes):
    tuner = MbedtlsTuner(library, scenario, "client")
    start = {option.name: option.values[0] for option in tuner.options}
    assert changes.keys() <= start.keys()
    build = tuner.configure(start | changes, changes)
    assert tuple(build.files) == tuner.file_names
    return build


def test_each_tuned_option_goes_into_its_own_header(programs_4):
    changes = {"MBEDTLS_ECP_WINDOW_SIZE": "2", "MBEDTLS_SSL_OUT_CONTENT_LEN": "2048"}
    build = tuned(programs_4.library, scenario_of(ECDHE_ECDSA), **changes)
    tls, crypto, _ = build.files.values()
    assert list(build.files) == ["mbedtls_config.h", "crypto_config.h", "sdkconfig.defaults"]
    assert "#define MBEDTLS_ECP_WINDOW_SIZE 2\n" in crypto
    assert "#define MBEDTLS_SSL_OUT_CONTENT_LEN 2048\n" in tls
    assert not names_in(tls) & names_in(crypto)
    assert {"MBEDTLS_HAVE_TIME_DATE", "PSA_WANT_ALG_DETERMINISTIC_ECDSA"} <= names_in(crypto)
    remarks = " ".join(build.remarks)
    assert "-DTF_PSA_CRYPTO_CONFIG_FILE='<crypto_config.h>'" in remarks
    assert "psa_crypto_init" in remarks
    assert "drbg_seed" not in remarks


def test_p256m_replaces_the_curve_code_and_has_room_for_its_secret(programs_4, tmp_path):
    library = programs_4.library
    with_driver = replace(library, source=replace(library.source, p256m_sha256="present"))
    build = tuned(with_driver, scenario_of(ECDHE_ECDSA), **{"p256-m": "on"})
    in_effect = derived_from(build.files, library, tmp_path)
    assert p256m.DRIVER in in_effect
    assert not {"MBEDTLS_ECP_C", "MBEDTLS_BIGNUM_C"} & in_effect
    assert "MBEDTLS_KEY_EXCHANGE_PSK_ENABLED" in in_effect
    assert "CONFIG_MBEDTLS_KEY_EXCHANGE_PSK=y" not in build.files["sdkconfig.defaults"]


@pytest.mark.parametrize(("suite_id", "axes"), CONNECTIONS)
def test_a_least_configuration_completes_a_handshake(keys, tree, tmp_path, suite_id, axes):
    """A want that is missing shows only at run time."""

    def firmware(**request):
        return prepare_firmware(TARGETS["cortex-m4"], BuildRequest(tree, **request), 1, Progress())

    library, scenario = firmware().library, scenario_of(suite_id, **axes)
    macros = as_written(least_modules(library, scenario), library.source)
    save(header_texts(macros, library.source, "O0", ["The quickest to compile."]), tmp_path)
    least = firmware(config=tmp_path / "mbedtls_config.h")
    assert not least.library.settled.overridden
    with platform.emulate(least) as device:
        response = device.run(connection_request(scenario, 1, (), Load()), DEADLINE_S)
    measurement = read_response(response).result.measurement
    assert (measurement.status, measurement.reason) == ("ok", "")


def test_primitives_of_a_prefix_pass_their_checks(programs_4, tmp_path):
    """4.1 lacks functions that 3.6 and 4.0 have, for HMAC, RSA's keys and ECDH."""
    has = ["aes128_gcm_decrypt", "hmac_sha256", "rsa1024_verify", "ecdh_p256_secret"]
    lacks = {"rc4_encrypt": "no RC4", "dh1024_keygen": "no DH", "p256m_sign": "installed"}
    flags = ["--operations", ",".join([*has, *lacks]), "--sizes", "64", "--engines", "callgrind"]
    prefix = conda_prefix("mbedtls", "4.1")
    table = rows("primitives", "--library", prefix, *flags, "--out", tmp_path / "out")
    by_name = {row["operation"]: row for row in table}
    assert [(by_name[n]["status"], by_name[n]["code_bytes"]) for n in has] == [("ok", "")] * 4
    assert all(reason in by_name[name]["reason"] for name, reason in lacks.items())


def test_primitives_of_a_tree_have_code_sizes(keys, tree, tmp_path):
    names = "aes128_gcm_encrypt,hmac_sha256,ecdh_p256_secret,p256m_ecdh"
    flags = ["--target", "cortex-m4", "--operations", names, "--sizes", "64"]
    table = rows("primitives", "--library", tree, *flags, "--out", tmp_path / "out")
    assert [row["status"] for row in table] == ["ok"] * 4
    assert all(2000 < int(row["code_bytes"]) < 25_000 for row in table)


def test_the_tuned_headers_reproduce_the_winner(keys, tree, tmp_path):
    common = ["--library", tree, "--target", "cortex-m4", "--suites", PSK, "--bytes", "64"]
    out, again = tmp_path / "tuned", tmp_path / "again"
    tlscost("tune", *common, "--options", "AES_FEWER_TABLES", "--out", out)
    config = ["--config", out / "mbedtls_config.h", "--levels", "normal", "--no-records"]
    tlscost("run", *common, *config, "--out", again)
    winner, repeated = api.load(out / "winner"), api.load(again)
    assert list(repeated.handshakes["total"]) == list(winner.handshakes["total"])
    assert list(repeated.footprints["flash_bytes"]) == list(winner.footprints["flash_bytes"])
