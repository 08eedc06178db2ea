"""mbedTLS 4: its two headers on a made-up tree, and handshakes on an installed one."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from support import ECDHE_ECDSA, RSA, ids, rows, tlscost
from support.conda import conda_prefix
from support.made_tree_4 import CRYPTO, TREE_4, write_files
from tlscost import api
from tlscost.cli.options.build import chosen_build
from tlscost.errors import InputError
from tlscost.metrics import COMPONENTS
from tlscost.profiler.backends.mbedtls.backend import Mbedtls
from tlscost.profiler.backends.mbedtls.configuration.header import split
from tlscost.profiler.backends.mbedtls.configuration.presets import choose_preset
from tlscost.profiler.backends.mbedtls.configuration.settle import settle
from tlscost.profiler.backends.mbedtls.source import get_source
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import NATIVE
from tlscost.profiler.progress import Progress
from tlscost.targets import HOST, TARGETS

TLS = """\
#define MBEDTLS_SSL_TLS_C
#define MBEDTLS_SSL_CLI_C
#define MBEDTLS_KEY_EXCHANGE_PSK_ENABLED
"""
ALGORITHMS = """\
#define MBEDTLS_PSA_CRYPTO_C
#define MBEDTLS_CTR_DRBG_C
#define PSA_WANT_ALG_CCM 1
"""
OURS = {"MBEDTLS_PLATFORM_C", "MBEDTLS_PLATFORM_MEMORY", "MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG"}
TLS13_AES_128_GCM = 0x1301


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("mbedtls"), TREE_4)


@pytest.fixture
def read(tree):
    """The names in each header that a build would get, beside the harness's, and the remarks."""

    def read(config=None, **flags):
        source = get_source(str(tree), Progress())
        request = chosen_build(library=str(tree), config=config, **flags)
        settled = settle(source, choose_preset(request), NATIVE)
        tls, crypto = split(settled.macros, source)
        assert crypto.keys() >= OURS and "MBEDTLS_PSA_BUILTIN_GET_ENTROPY" not in crypto
        return set(tls), crypto.keys() - OURS, " ".join(settled.remarks)

    return read


def defined(text):
    return {line.split()[1] for line in text.splitlines()}


def test_the_code_of_every_folder_is_kept(tree, tmp_path):
    source = get_source(str(tree), Progress())
    assert {file.name for file in source.code_files} == {
        name.rpartition("/")[2] for name in TREE_4 if name.endswith(".c")
    }
    fork = write_files(tmp_path, TREE_4 | {f"{CRYPTO}/extras/pk.c": "int changed;"})
    assert get_source(str(fork), Progress()).sha256 != source.sha256


def test_what_is_not_a_whole_tree_is_refused(tree, tmp_path):
    def without(part):
        files = {name: text for name, text in TREE_4.items() if part not in name}
        return write_files(tmp_path / part, files)

    for library, cause in {
        without(CRYPTO): "lacks its cryptography.*git submodule",
        without("driver_wrappers"): "lacks its generated files.*legacy.make",
        tree / CRYPTO: "is TF-PSA-Crypto",
        "4.0": r"downloads mbedTLS 4\.1\.0.*--library PATH",
    }.items():
        with pytest.raises(InputError, match=cause):
            get_source(str(library), Progress())


def test_each_flag_goes_to_its_header(read):
    defines = ["MBEDTLS_ECP_WINDOW_SIZE=2", "MBEDTLS_SSL_IN_CONTENT_LEN=512"]
    tls, crypto, _ = read(defines=defines, undefines=["PSA_WANT_ALG_GCM"])
    assert {"MBEDTLS_SSL_IN_CONTENT_LEN", "MBEDTLS_DEBUG_C"} <= tls - crypto
    assert {"MBEDTLS_ECP_WINDOW_SIZE", "PSA_WANT_ALG_CCM"} <= crypto - tls
    assert "PSA_WANT_ALG_GCM" not in tls | crypto


@pytest.mark.parametrize("second", ["my_crypto.h", "psa/crypto_config.h"])
def test_either_header_or_their_folder_gives_both(read, tmp_path, second):
    write_files(tmp_path, {"tls.h": TLS, second: ALGORITHMS, "board.h": "#define LED 4\n"})
    for config in (tmp_path / "tls.h", tmp_path / second, tmp_path):
        assert chosen_build(config=config).library == "4"
        tls, crypto, remarks = read(config)
        assert (tls, crypto) == (defined(TLS), defined(ALGORITHMS))
        assert "tls.h" in remarks and second in remarks


def test_a_second_header_is_never_guessed_in_silence(read, tmp_path):
    config = write_files(tmp_path, {"tls.h": TLS}) / "tls.h"
    _, crypto, remarks = read(config)
    assert "PSA_WANT_ALG_GCM" in crypto and "No header of cryptography" in remarks
    write_files(tmp_path, {"a.h": ALGORITHMS, "b.h": "#undef PSA_WANT_ALG_CCM\n"})
    with pytest.raises(InputError, match=r"several files.*a\.h.*b\.h.*TF_PSA_CRYPTO_CONFIG_FILE"):
        read(config)
    assert read(config, defines=["TF_PSA_CRYPTO_CONFIG_FILE=a.h"])[1] == defined(ALGORITHMS)
    _, crypto, remarks = read(config, defines=["TF_PSA_CRYPTO_CONFIG_FILE=b.h"])
    assert "PSA_WANT_ALG_GCM" in crypto and "PSA_WANT_ALG_CCM" not in crypto
    assert "laid over the default" in remarks


def test_a_builds_flags_name_both_headers(read, tree, tmp_path):
    flags = """-DMBEDTLS_CONFIG_FILE='"tls.h"' -DTF_PSA_CRYPTO_CONFIG_FILE='"c.h"' -Ione -Itwo"""
    entry = {"directory": ".", "file": f"{tree}/library/ssl_tls.c", "command": f"cc {flags}"}
    files = {"one/tls.h": TLS, "two/c.h": f"{ALGORITHMS}#define MBEDTLS_AES_C\n"}
    write_files(tmp_path, files | {"compile_commands.json": json.dumps([entry])})
    assert chosen_build(config=tmp_path).library == str(tree)
    assert read(tmp_path)[:2] == (defined(TLS), defined(ALGORITHMS))


def test_what_4_would_refuse_is_refused_with_the_fix(read, tmp_path):
    with pytest.raises(InputError, match=r"option of mbedTLS 2 or 3.*Use PSA_WANT_KEY_TYPE_AES"):
        read(undefines=["MBEDTLS_AES_C"])
    for line, cause in {
        "MBEDTLS_DHM_C": r"tls\.h sets MBEDTLS_DHM_C.*--library 3\.6",
        "MBEDTLS_ECP_WINDOW_SIZE 2": r"only in the header of cryptography\. Move that to .*c\.h",
    }.items():
        write_files(tmp_path, {"tls.h": f"{TLS}#define {line}\n", "c.h": ALGORITHMS})
        with pytest.raises(InputError, match=cause):
            read(tmp_path / "tls.h")


@pytest.mark.slow
def test_an_installed_prefix_refuses_what_needs_the_source(programs_4, tmp_path):
    prefix = conda_prefix("mbedtls", "4.1")
    request, backend = BuildRequest(str(prefix)), Mbedtls()
    for cause, changes in {
        "--config": {"config": prefix / "include/mbedtls/mbedtls_config.h"},
        "--define": {"defines": (("MBEDTLS_ECP_WINDOW_SIZE", "2"),)},
        "--opt": {"optimisation": "-Os"},
    }.items():
        with pytest.raises(InputError, match=f"installed prefix.*{cause} needs the source"):
            backend.build(replace(request, **changes), HOST, 1, Progress())
    with pytest.raises(InputError, match="cortex-m4 needs the source"):
        backend.build(request, TARGETS["cortex-m4"], 1, Progress())
    tune = ["tune", "--library", prefix, "--suites", ECDHE_ECDSA, "--out", tmp_path / "tuned"]
    assert "needs the source" in tlscost(*tune, status=2).stderr
    shutil.copytree(prefix / "include", tmp_path / "shared/include")
    write_files(tmp_path / "shared", {"lib/libmbedtls.so": ""})
    with pytest.raises(InputError, match=r"lacks libmbedtls\.a"):
        get_source(str(tmp_path / "shared"), Progress())


def measured(library, out, *flags):
    selection = ["--suites", ids([ECDHE_ECDSA, RSA]), "--levels", "low,normal", "--no-records"]
    tlscost("run", "--library", library, "--out", out, *selection, *flags)
    frame = api.load(out).handshakes
    reasons = " ".join(frame.query("status == 'unsupported'")["reason"])
    assert "dropped RSA key transport" in reasons and "the curve of level low" in reasons
    frame = frame.query("status != 'unsupported'")
    assert set(frame["status"]) == {"ok"} and set(frame["suite_id"]) == {ECDHE_ECDSA}
    counted = frame.query("metric == 'instructions' and engine != 'papi'")
    assert len(counted) == 2 and (counted["overhead"] < 0.06 * counted["total"]).all()
    # Two record buffers, and less than as much again.
    assert counted["heap_peak_bytes"].between(2 * 16384, 4 * 16384).all()
    return frame


@pytest.mark.slow
def test_the_host_harness_on_an_installed_prefix(programs_4, tmp_path):
    prefix = conda_prefix("mbedtls", "4.1")
    frame = measured(prefix, tmp_path, "--time-budget", "0.05")
    assert frame["library"].str.startswith("4.1.").all()
    timed = frame.query("metric == 'cpu_ns'")
    assert len(timed) == 2 and (timed["total"] > 0).all()
    assert timed[list(COMPONENTS)].isna().all(axis=None)
    operations = rows("table", tmp_path, "--view", "operations", "--metric", "cpu_ns")
    assert not any(row["cost"] for row in operations)
    assert "% is the handshake" in rows("recommend", tmp_path, "--metric", "cpu_ns")[0]["reason"]


@pytest.mark.slow
def test_an_installed_prefix_tells_what_was_negotiated(programs_4, tmp_path):
    """Each row is confirmed against its group, its keys, and whether it resumed."""
    flags = ["--suites", TLS13_AES_128_GCM, "--protocol", "tls1.3", "--levels", "normal"]
    flags += ["--key-exchanges", "ECDHE-ECDSA,PSK", "--groups", "x25519", "--resume", "none,ticket"]
    flags += ["--client-auth", "no,yes", "--engines", "papi", "--time-budget", "0.01"]
    prefix = conda_prefix("mbedtls", "4.1")
    tlscost("run", "--library", prefix, "--out", tmp_path, "--no-records", *flags)
    frame = api.load(tmp_path).handshakes.query("status == 'ok'")
    assert len(frame.groupby(["key_exchange", "resume", "client_auth"])) == 6


@pytest.mark.slow
@pytest.mark.parametrize("target", ["host", "cortex-m4"])
def test_a_source_tree(keys, tmp_path, target):
    tree = os.environ.get("TLSCOST_TEST_LIBRARY_4")
    if not tree:
        pytest.skip("TLSCOST_TEST_LIBRARY_4 names no tree of mbedTLS 4")
    flags = ["--time-budget", "0.05"] if target == "host" else ["--no-footprint"]
    frame = measured(tree, tmp_path, "--target", target, *flags)
    assert (frame[list(COMPONENTS)].sum(axis=1) == frame["total"]).all()
