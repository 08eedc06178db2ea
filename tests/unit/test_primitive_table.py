"""Reading a folder of primitives: `table`, `load`, and the commands that need handshakes."""

import json

import pytest

import tlscost as api
from support import FIXTURE, PRIMITIVES_FIXTURE, rows, tlscost
from support.made_primitives import OVERHEAD, line, made_primitives
from tlscost.analysis.predict.devices.profile_file import load_profile


@pytest.fixture(scope="module")
def emulated(tmp_path_factory):
    lines = [
        line("mine", 64, 640, family="mine"),
        line("sha256", 1024, 51200, code_bytes=3000),
        line("sha256", 16, 4000, code_bytes=3000),
        line("rc4_encrypt", 16, status="unsupported", reason="no MBEDTLS_ARC4_C"),
        line("rsa2048_sign", None, 10**8, context="cold"),
    ]
    return made_primitives(tmp_path_factory.mktemp("primitives") / "run", lines)


def test_the_table_has_the_contracts_columns_in_the_usual_order(emulated):
    names = ("target", "operation", "size_bytes", "instructions", "instructions_per_byte", "status")
    assert [tuple(row[name] for name in names) for row in rows("table", emulated)] == [
        ("esp32c3", "rc4_encrypt", "16", "", "", "unsupported"),
        ("esp32c3", "sha256", "16", "4000", "250.0", "ok"),
        ("esp32c3", "sha256", "1024", "51200", "50.0", "ok"),
        ("esp32c3", "rsa2048_sign", "", "100000000", "", "ok"),
        ("esp32c3", "mine", "64", "640", "10.0", "ok"),
    ]


def test_an_emulator_gives_no_time(emulated):
    table = rows("table", emulated)
    assert {(r["origin"], r["cpu_ns"], r["cycles"], r["bytes_per_second"]) for r in table} == {
        ("emulated", "", "", "")
    }
    text = tlscost("table", emulated).stdout
    assert "Instructions are not time" in text and "no MBEDTLS_ARC4_C" in text
    assert "holds no cpu_ns" in tlscost("table", emulated, "--metric", "cpu_ns", status=2).stderr


def test_the_engines_share_a_row_and_a_time_is_the_median_run(tmp_path):
    lines = [
        line("sha256", 1000, 30000, engine="callgrind"),
        line("sha256", 1000, 41000, 900000, 40000, 39000, 38000, engine="papi", runs=10),
        line("md5", 16, 500, engine="callgrind"),
        line("md5", 16, engine="papi", status="failed", reason="it crashed"),
    ]
    md5, sha256 = rows("table", made_primitives(tmp_path, lines, "host"))
    assert (sha256["instructions"], sha256["cpu_ns"]) == ("30000", "4000")
    assert sha256["bytes_per_second"] == "250000000"
    assert (md5["status"], md5["reason"], md5["cpu_ns"]) == ("failed", "it crashed", "")


def test_one_call_within_the_clocks_noise_has_no_time(tmp_path):
    lines = [
        line("aes128_setkey_encrypt", None, 1, engine="callgrind"),
        line("aes128_setkey_encrypt", None, 1, engine="papi"),
        line("aes128_gcm_setkey", None, OVERHEAD // 2, engine="papi"),
    ]
    folder = made_primitives(tmp_path, lines, "host")
    table = rows("table", folder)
    assert [(row["instructions"], row["cpu_ns"]) for row in table] == [("1", ""), ("", "3")]
    assert "without a time: aes128_setkey_encrypt." in tlscost("table", folder).stdout


def test_operations_and_sizes_choose_rows(emulated):
    chosen = rows("table", emulated, "--operations", "SHA-256,mine,rsa", "--sizes", "16, 64")
    assert [(row["operation"], row["size_bytes"]) for row in chosen] == [
        ("sha256", "16"),
        ("rsa2048_sign", ""),
        ("mine", "64"),
    ]
    remark = tlscost("table", emulated, "--operations", "sha256,md5", "--sizes", "16,32").stderr
    assert "Not measured, and so not shown: md5, 32 bytes" in remark


def test_a_devices_time_is_a_range_in_columns_of_its_own(emulated):
    profile = load_profile("esp32c3")
    flags = ("--device", "esp32c3", "--clock", "80MHz", "--accelerators", "off")
    result = tlscost("table", emulated, *flags, "--format", "json")
    unsupported, _, hashed, signed, _ = json.loads(result.stdout)
    cycles = profile.cycles_for("hashes").value * 51200
    assert hashed["predicted_time_us_low"] == pytest.approx(cycles.low / 80, rel=0.01)
    assert hashed["predicted_time_us_high"] == pytest.approx(cycles.high / 80, rel=0.01)
    assert hashed["predicted_bytes_per_second_low"] == pytest.approx(
        1024 * 80e6 / cycles.high, rel=0.01
    )
    assert (hashed["cpu_ns"], hashed["bytes_per_second"]) == (None, None)
    assert signed["predicted_time_us"] and signed["predicted_bytes_per_second"] is None
    assert unsupported["predicted_time_us"] is None
    assert "not measured" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["table", "--operations", "sha265"], "Did you mean sha256"),
        (["table", "--operations", "md5"], "holds no such operation"),
        (["table", "--sizes", "1,024"], "may be one size or two"),
        (["table", "--view", "records"], "--view records is for handshakes"),
        (["table", "--suites", "168"], "--suites is for handshakes"),
        (["table", "--target", "host"], "is of the esp32c3"),
        (["table", "--device", "rp2040"], "primitives --target cortex-m0"),
        (["report", "--pfs"], "is for handshakes"),
        (["report", "--device", "esp32c3"], "--device, in `report`, is for handshakes"),
        (["tree"], "holds primitives, and no handshakes"),
        (["recommend"], "holds primitives, and no handshakes"),
        (["explain", "--suites", "168"], "holds primitives, and no handshakes"),
    ],
)
def test_what_does_not_apply_is_refused(emulated, arguments, message):
    assert message in tlscost(arguments[0], emulated, *arguments[1:], status=2).stderr


def test_a_folder_of_handshakes_has_no_primitives():
    assert "holds handshakes" in tlscost("table", FIXTURE, "--operations", "aes", status=2).stderr
    with pytest.raises(api.TlscostError, match="holds handshakes"):
        _ = api.load(FIXTURE).primitives


def test_load_gives_the_same_rows(emulated):
    results = api.load(emulated)
    assert results.primitives.set_index("operation").loc["mine", "instructions"] == 640
    assert list(results.primitives.columns) == list(rows("table", emulated)[0])
    with pytest.raises(api.TlscostError, match="primitives alone"):
        _ = results.handshakes


def test_format_1_is_still_read():
    table = {(r["operation"], r["size_bytes"]): r for r in rows("table", PRIMITIVES_FIXTURE)}
    assert len(table) == 13
    hashed = table["sha256", "4096"]
    assert (hashed["instructions"], hashed["code_bytes"]) == ("298623", "4608")
    assert table["rc5_decrypt", "16"]["checks"] == "known_answer round_trip"
    assert "Not mbedTLS's code" in tlscost("table", PRIMITIVES_FIXTURE).stdout
    alone = tlscost("table", PRIMITIVES_FIXTURE, "--operations", "sha256").stdout
    assert "Not mbedTLS's code" not in alone


def test_without_a_folder_the_reference_primitives_answer():
    (row,) = rows("table", "--device", "rp2040", "--operations", "sha256", "--sizes", "1024")
    assert (row["target"], row["origin"], row["device"]) == ("cortex-m0", "emulated", "rp2040")
    assert float(row["predicted_time_us_low"]) < float(row["predicted_time_us_high"])
    platforms = rows("model", "--operations", "sha256", "--view", "platforms")
    assert len(platforms) == 5 and all(row["held_out_rms_percent"] for row in platforms)
