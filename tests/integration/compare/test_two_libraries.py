"""The shared code on a made-up wolfSSL, whose figures can be worked out by hand."""

import json
import os

import pytest

import tlscost as api
from support import prose, rows, tlscost
from support.mixed_results import KEM, mixed_results, one, total
from tlscost.errors import InputError
from tlscost.profiler.backends.choice import with_library
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.sweep.attribution import expected_operations
from tlscost.profiler.sweep.matrix import why_impossible
from tlscost.store import reference
from tlscost.store.conditions import RecordOptions
from tlscost.tls.levels import LEVELS

HYBRID = "X25519MLKEM768"
CLASSIC = [one(), one("tls1.3"), one("tls1.3", group="x25519"), one("tls1.3", "PSK")]
BUILD = "with made-up assembly"


@pytest.fixture(scope="module")
def mbedtls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mbedtls") / "results"
    return mixed_results(folder, [*CLASSIC, one(level="high")], {"qemu": lambda _: 4000})


@pytest.fixture(scope="module")
def wolfssl(tmp_path_factory):
    return mixed_results(
        tmp_path_factory.mktemp("wolfssl") / "results",
        [*CLASSIC, one("tls1.3", group=HYBRID), one("dtls1.3", group=HYBRID)],
        {"qemu": lambda _: 1000},
        version="5.9.2",
        memory=(10_000, 20_000),
        library_name="wolfssl",
        build={"description": BUILD, "configuration": {"WOLFSSL_SP": ""}, "limits": {}},
    )


def overview(*arguments):
    """Of the first handshake, by quantity."""
    found = [row for row in rows("compare", *arguments) if row["section"] == "overview"]
    return {row["quantity"]: row for row in reversed(found)}


def test_compare_shows_heap_plus_stack_and_names_both_builds(mbedtls, wolfssl):
    found = overview(mbedtls, wolfssl)
    assert float(found["total"]["change_percent"]) == -75
    assert float(found["heap_peak_bytes"]["change_percent"]) == -75
    assert [found["heap_and_stack_bytes"][side] for side in ("old", "new")] == ["43000", "30000"]
    assert found["wire_bytes"]["new"] == "1400"
    text = prose(tlscost("compare", mbedtls, wolfssl, "--verbose").stdout)
    assert "mbedTLS 3.6.6 at -O2" in text and f"wolfSSL 5.9.2 at -O2, {BUILD}" in text
    assert "4 configurations; 1 in OLD and 2 in NEW have no counterpart" in text
    for noise in ("MBEDTLS_", "WOLFSSL_", "mbedtls_", "missing from NEW", "Large rise"):
        assert noise not in text


def test_a_budget_across_libraries_still_fails_for_what_was_lost(mbedtls, wolfssl):
    assert "missing" in tlscost("compare", mbedtls, wolfssl, "--budget", "cost=1%", status=3).stdout
    narrowed = ("compare", mbedtls, wolfssl, "--levels", "normal", "--budget")
    tlscost(*narrowed, "heap=1%")
    tlscost(*narrowed, "stack=1%", status=3)


@pytest.mark.parametrize(("old", "group"), [("@x25519", "x25519"), ("", "secp256r1")])
def test_compare_sets_two_groups_side_by_side(wolfssl, old, group):
    found = overview(f"{wolfssl}{old}", f"{wolfssl}@x25519mlkem768", "--device", "esp32c3")
    before, after = (1000 * total(one("tls1.3", group=each)) for each in (group, HYBRID))
    assert (float(found["total"]["old"]), float(found["total"]["new"])) == (before, after)
    assert float(found["kem_decapsulate"]["change"]) == 1000 * KEM
    time = found["cpu_ms"]
    assert (time["origin"], found["total"]["origin"]) == ("predicted", "emulated")
    # 1.5 cycles for an instruction at 160 MHz, and no accelerator.
    assert float(time["new"]) == pytest.approx(after * 1.5 / 160e3, rel=0.01)
    assert float(time["new_low"]) < float(time["new"]) < float(time["new_high"])


@pytest.mark.filterwarnings("ignore:the (keys|harnesses)")
def test_compare_reads_the_references_by_name_on_the_other_sides_target(mbedtls):
    frame = api.compare("2.28", "3.6", target="cortex-m4", suites=49195)
    assert set(frame["target"]) == {"cortex-m4"}
    assert set(frame["old_library"].str[:4]) == {"2.28"}
    assert overview("3.6", mbedtls, "--suites", 49195)["total"]["target"] == "esp32c3"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["3.6", f"3.6@{HYBRID}"], "wolfSSL has, with --library wolfssl"),
        (["3.6", "3.6@x25519,x448"], "several groups"),
        (["3.6", "3.6@x2"], "'x2' is unknown"),
        (["3.6", "3.1"], "no reference results for the library '3.1'"),
        (["3.6", "wolfssl", "--device", "esp32c6"], "nearest core that has is --target esp32c3"),
        (["3.6", "4", "--device", "nrf9160"], "`tlscost run --library 4 --device nrf9160 --suites"),
        (["3.6", "2"], "has no manifest.json"),
    ],
)
def test_compare_refuses_what_it_cannot_find(tmp_path, arguments, message):
    (tmp_path / "2").mkdir()
    assert message in tlscost("compare", *arguments, cwd=tmp_path, status=2).stderr


def test_a_prediction_for_wolfssl_is_wider_and_has_no_accelerator(mbedtls, wolfssl):
    def full(folder):
        found = rows("predict", folder, "--device", "esp32")
        return next(row for row in found if row["way"] == "full")

    def spread(row):
        return float(row["handshake_ms_high"]) / float(row["handshake_ms_low"])

    usual, other = full(mbedtls), full(wolfssl)
    assert usual["accelerators"] != other["accelerators"] == "none"
    assert "curves" in other["assumed"] and "curves" not in usual["assumed"]
    assert spread(other) > 2 > spread(usual)
    result = tlscost("predict", wolfssl, "--device", "esp32")
    assert "assumed and unchecked" in prose(result.stdout) and BUILD in prose(result.stdout)
    assert "ESP-IDF" not in result.stdout and "GPLv3" in result.stderr
    refused = tlscost("predict", wolfssl, "--device", "esp32", "--accelerators", "on", status=2)
    assert "Leave out --accelerators" in refused.stderr


def test_a_hybrid_is_sound_and_no_row_has_mbedtlss_macro(wolfssl):
    (row,) = rows("recommend", wolfssl, "--groups", HYBRID)
    assert (row["sound"], row["macro"], row["library_name"]) == ("yes", "", "wolfssl")
    assert "20 kB of stack" in prose(tlscost("recommend", wolfssl).stdout)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("table", "a whole flight"),
        ("table --view variants", HYBRID),
        ("table --view growth --by operation", "ecdh_secret"),
        (f"explain --suites 4865 --groups {HYBRID} --protocol dtls1.3", "kem_decapsulate"),
        ("tree", BUILD),
    ],
)
def test_the_views_take_it(wolfssl, command, expected):
    text = prose(tlscost(*command.split(), wolfssl).stdout)
    assert expected in text and "mbedtls_" not in text


def test_the_report_names_its_licence(wolfssl, tmp_path):
    tlscost("report", wolfssl, "--device", "esp32c3", "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "GPLv3" in page and BUILD in page and "mbedtls_ssl" not in page


@pytest.mark.parametrize(("library", "end"), [("3.6", "March 2027"), ("2.28", "March 2025")])
def test_an_ending_series_says_so_once(library, end):
    assert tlscost("crosscheck", "--library", library, "--suites", "PSK").stderr.count(end) == 1


def test_all_protocols_name_none_that_the_library_lacks():
    assert "dtls1.3" not in tlscost("table", "--suites", 168, "--protocol", "all").stderr
    assert "wolfSSL has" in tlscost("table", "--protocol", "dtls1.3", status=2).stderr


@pytest.mark.parametrize(
    ("asked", "series"),
    [
        *((each, ["4.0"]) for each in ("4", "4.x", "4.0.0", "mbedtls-4")),
        *((each, ["wolfssl-5.9"]) for each in ("wolfssl", "wolfSSL 5.9.2")),
        *((each, []) for each in ("4.1", "5.9", "2.2", "wolfssl-5.8", "", "x")),
    ],
)
def test_a_reference_answers_only_to_its_own_series(asked, series):
    assert [each for each in reference.LIBRARIES if reference.answers_to(each, asked)] == series


@pytest.mark.parametrize(
    ("library", "cell", "reason"),
    [
        ("mbedtls", one(group=HYBRID), f"mbedTLS has no {HYBRID}; wolfSSL has"),
        ("mbedtls", one("dtls1.3"), "mbedTLS has no DTLS 1.3; wolfSSL has"),
        ("wolfssl", one("dtls1.2", group=HYBRID), "a group of TLS 1.3 and DTLS 1.3"),
        ("wolfssl", one("dtls1.3", resume="id"), "no session ids"),
    ],
)
def test_what_cannot_run_says_why(library, cell, reason):
    assert reason in why_impossible(cell, LEVELS["normal"], RecordOptions(), backend_named(library))


def test_a_hybrid_must_show_the_cost_of_both_halves():
    cell = one("dtls1.3", group=HYBRID, resume="ticket")
    assert expected_operations(cell, "client") >= {"kem_keygen", "kem_decapsulate", "ecdh_secret"}
    assert expected_operations(cell, "server") >= {"kem_encapsulate", "ecdh_secret"}


@pytest.mark.parametrize(
    ("name", "text"), [("user_settings.h", "#define HAVE_ECC\n"), ("a.h", "#define WOLFSSL_TLS13")]
)
def test_a_header_chooses_its_library(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    request = BuildRequest(config=tmp_path / name)
    assert with_library(request, None).library_name == "wolfssl"
    with pytest.raises(InputError, match="configures wolfSSL, and --library is mbedTLS"):
        with_library(request, "3.6")


def test_a_build_that_compiles_both_is_measured_as_the_flag_says(tmp_path):
    files = [backend_named(name).main_file for name in ("mbedtls", "wolfssl")]
    for file in files:
        (tmp_path / file).touch()
    entries = [{"directory": ".", "file": file, "command": f"cc -c {file}"} for file in files]
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    for flag, file in zip(("3.6", "wolfssl"), files, strict=True):
        assert with_library(BuildRequest(config=tmp_path), flag).config.file.name == file


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tune --out tuned", "mbedTLS alone"),
        ("run --target esp32c3 --port port --flash --out run", "no firmware for a board"),
        ("build --target esp32", "no firmware for a board"),
    ],
)
def test_what_only_mbedtls_can_do_is_refused_before_any_build(tmp_path, command, message):
    (tmp_path / "port").touch()
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    words = [*command.split(), "--library", "wolfssl"]
    assert message in tlscost(*words, cwd=tmp_path, env=environment, status=2).stderr
    assert not list(tmp_path.glob("cache/*/libraries"))
