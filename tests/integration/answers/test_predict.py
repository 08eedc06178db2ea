"""`predict`, and `recommend --device`, as they are typed."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from math import ceil

import pytest

from support import ECDHE_ECDSA, FIXTURE, in_process, prose, rows, tlscost
from support.made_device import (
    CHIP,
    CURVE_UNIT,
    RADIO,
    RECORD,
    RECORD_OVERHEAD_BYTES,
    made_profile,
    made_results,
)
from tlscost.analysis.predict.devices.profile_file import shipped_names

# As in test_prediction_by_hand.py, which has the sums.
LINK = ["--rtt", "0.1 s", "--rate", "10 kB/s", "--bytes", "100", "--reply-bytes", "10"]
USE = [*LINK, "--interval", "10 min", "--battery", "1Ah", "--while-computing", "doze"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return made_results(tmp_path_factory.mktemp("round") / "results")


@pytest.fixture
def chip(made, tmp_path):
    return [made, "--device", made_profile(tmp_path)]


def by_way(*arguments):
    return {row["way"]: row for row in rows("predict", *arguments)}


def numbers(row, *columns):
    return [float(row[column]) if row[column] else None for column in columns]


def test_the_answer_comes_first_and_is_that_of_the_rows():
    lines = tlscost("predict", "--device", "esp32c3").stdout.splitlines()
    full = by_way("--device", "esp32c3")["full"]
    assert re.match(r"Predicted for the esp32c3 .* not measured\.", lines[0])
    shown = [float(line.split("(")[0].split()[-2]) for line in lines[1:3]]
    assert shown == pytest.approx(numbers(full, "latency_ms", "battery_days"), rel=0.03)
    assert any("its timing model" in line and "checked on single" in line for line in lines)


SCREEN_FLAGS = [
    "",
    "--battery 225mAh --interval 1h --rtt 20ms..2s --rate 20kbit/s --bytes 1.5kB",
    "--protocol dtls1.2 --client-auth yes",
    "--protocol tls1.3 --client-auth yes --stay-associated",
    "--suites PSK",
    "--suites TLS_PSK_WITH_AES_128_CCM_8 --protocol dtls1.2",
    "--key-exchange ECDHE-PSK --protocol tls1.3",
    "--protocol all --client-auth both",
    "--suites 156 --level high",
    "--view messages --protocol dtls1.2 --client-auth yes",
    "--view energy",
    "--suites PSK,ECDHE-ECDSA --levels all --protocol all --client-auth both",
]


@pytest.mark.parametrize("device", shipped_names())
def test_the_answer_fits_one_screen_and_says_how_far_it_is_checked(device):
    for flags in SCREEN_FLAGS:
        result = in_process.ask("predict", "--device", device, *flags.split())
        lines = (result.stderr + result.stdout).splitlines()
        assert len(lines) <= 30 and max(map(len, lines)) <= 100, "\n".join([flags, *lines])
        assert "not measured" in result.stdout
        assert re.search("As shipped, .* (unchecked|checked on)", prose(result.stdout))


def test_only_the_states_that_take_much_charge_are_named(chip):
    def assumed(*flags):
        lines = tlscost("predict", *chip, *LINK, *flags).stdout.splitlines()
        return " ".join(line for line in lines if line.startswith("Assumed"))

    states = rows("predict", *chip, *LINK, "--view", "energy")
    charges = {row["state"]: float(row["charge_uah"]) for row in states if row["way"] == "full"}
    share = charges["joining the network"] / sum(charges.values())
    assert f"{share:.0%} of the charge goes to joining the network" in assumed()
    assert "waking" not in assumed() and "goes to waking" in assumed("--wake-time", "20s")
    assert "joining" not in assumed("--join-time", "1ms")


def test_the_short_answer_keeps_every_caution(made, tmp_path):
    flags = ("predict", made, "--device", made_profile(tmp_path, CHIP), "--suites", "156")
    short, whole = (" ".join(tlscost(*flags, *more).stdout.split()) for more in ([], ["--verbose"]))
    cautions = whole.split("Beware - ")[1].split(" The CPU's time")[0].split(" - ")
    # The command that measures what is missing is left to --verbose.
    assert len(cautions) >= 4 and all(f"Beware: {each.split('`')[0]}" in short for each in cautions)


def test_a_long_list_shows_each_key_exchange_and_counts_the_rest():
    flags = ("predict", "--device", "esp32c3", "--suites", "PSK,ECDHE-ECDSA,ECDHE-RSA")
    text = in_process.ask(*flags).stdout
    shown = text.split("\n\n")[1].splitlines()[2:]
    total = sum(row["way"] == "full" for row in in_process.rows(*flags))
    assert f"{total - len(shown)} are not shown" in text
    assert all(any(name in line for line in shown) for name in ("PSK", "ECDHE-ECDSA", "ECDHE-RSA"))


def test_a_row_names_all_that_sets_it_apart():
    flags = ("--suites", "168,49195", "--levels", "normal,high", "--resume", "none")
    text = in_process.ask("predict", "--device", "esp32c3", *flags).stdout
    assert "\nECDHE-ECDSA, secp384r1, 384-bit key, --level high" in text
    assert "\nPSK, --level normal" in text and "All with TLS 1.2, AES-128-GCM-SHA256." in text


def test_predict_imports_neither_pandas_nor_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "tlscost", "predict", "--device", "esp32"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "msgspec" in imported and not {"pandas", "numpy", "tomlkit"} & set(imported)


def test_verbose_gives_every_way_and_says_what_it_assumes():
    text = tlscost("predict", "--device", "esp32c3", "--verbose").stdout
    assert re.match(r"Predicted for the esp32c3 .* not measured\.", text)
    assert re.search(
        r"(?i)predicted +plain TCP +full handshake +resumed by ticket +kept open", text
    )
    for line in ("latency, ms", "energy per report, mJ", "MB per month", "battery life, days"):
        assert re.search(rf"^{line}( +[\d.,]+ \([\d.,]+-[\d.,]+\)){{4}}$", text, re.MULTILINE), line
    for assumed in ("ECDHE_ECDSA_WITH_AES_128_GCM", "50 ms (--rtt)", "10 min (--interval)"):
        assert assumed in text
    assert "server_key_exchange" in text
    assert "but not on mbedTLS or a handshake" in " ".join(text.split())
    assert "automatic light sleep" in " ".join(text.split())


def test_an_edited_copy_is_told_from_the_profile_whose_name_it_keeps(made, tmp_path):
    copy = tmp_path / "my board.toml"
    copy.write_text(tlscost("devices", "esp32c3").stdout)
    for command in ("predict", "recommend"):
        own, shipped = (
            tlscost(command, made, "--device", device, "--format", "csv").stderr
            for device in (copy, "esp32c3")
        )
        assert re.search(r"Predicted for the esp32c3 .* by my board\.toml, not measured", own)
        assert "not measured" in shipped and ".toml" not in shipped


def test_a_figure_that_a_flag_replaces_is_no_longer_assumed(made):
    flags = [made, "--device", "esp32c3", "--join-time", "1s", "--format", "json"]
    result = tlscost("predict", *flags)
    assert "Assumed in the profile: wake_time, wake_current, join_current." in result.stderr
    assert all("curves" in row["assumed"] for row in json.loads(result.stdout))
    assert "curves" in rows("recommend", made, "--device", "esp32c3")[0]["assumed"]


@pytest.mark.slow
@pytest.mark.parametrize("device", shipped_names())
def test_every_shipped_device_has_an_answer(device):
    ways = by_way("--device", device)
    plain, full, kept = (float(ways[way]["latency_ms"]) for way in ("plain", "full", "kept"))
    assert kept < plain < full
    assert float(ways["full"]["battery_days"]) < float(ways["plain"]["battery_days"])


def test_rows_hold_the_sums_to_three_digits(chip):
    result = tlscost("predict", *chip, *USE, "--keep-alive", "200s", "--format", "json")
    ways = {row["way"]: row for row in json.loads(result.stdout)}
    assert list(ways) == ["plain", "full", "resumed", "kept"]
    assert {row["origin"] for row in ways.values()} == {"predicted"}
    assert "not measured" in result.stderr
    full = ways["full"]
    assert [full[f"latency_ms{end}"] for end in ("_low", "", "_high")] == [1190, 1710, 2280]
    assert [full["energy_mj"], full["battery_days"], full["round_trips_to_reply"]] == [704, 104, 4]
    assert [full["longest_step_name"], full["left_out"]] == ["server_certificate", None]
    assert ways["kept"]["battery_days"] == 20.1


def test_messages_and_states_add_up(chip):
    messages = rows("predict", *chip, *USE, "--view", "messages", "--resume", "none")
    assert [(row["message"], row["cpu_ms"], row["origin"]) for row in messages] == [
        ("server_certificate", "600.0", "predicted"),
        ("client_key_exchange", "300.0", "predicted"),
    ]
    states = rows("predict", *chip, *USE, "--view", "energy")
    assert {row["origin"] for row in states} == {"predicted"}
    charges = [float(row["charge_uah"]) for row in states if row["way"] == "full"]
    assert sum(charges) == pytest.approx(240.53 / 3.6, rel=0.005)
    text = tlscost(
        "predict", *chip, *USE, "--view", "energy", "--verbose", "--format", "markdown"
    ).stdout
    assert "### Predicted charge of one interval" in text


def test_flags_choose_configurations_and_the_rest_is_usual(chip):
    def chosen(*flags):
        full = [row for row in rows("predict", *chip, *flags) if row["way"] == "full"]
        return [(row["suite_id"], row["protocol"], row["transport"]) for row in full]

    assert chosen() == [("49195", "tls1.2", "TCP")]
    assert chosen("--suites", "all") == [("156", "tls1.2", "TCP"), ("49195", "tls1.2", "TCP")]
    assert chosen("--protocol", "dtls1.2") == [("49195", "dtls1.2", "UDP")]
    listed = tlscost("predict", *chip, "--suites", "all", "--verbose").stdout
    assert "Predicted for 2 configurations" in listed
    assert "Not sound (no forward secrecy; RSA key transport)" in listed


def test_a_chip_without_a_radio_says_so(made, tmp_path):
    flags = [made, "--device", made_profile(tmp_path, CHIP)]
    assert by_way(*flags)["full"]["left_out"] == "the radio, joining the network"
    assert "Battery (no radio)" in tlscost("predict", *flags).stdout
    text = tlscost("predict", *flags, "--verbose").stdout
    assert "battery life, days (no radio)" in text and "--link adds one" in prose(text)
    assert "The current while asleep: " in text
    radio = ["--radio-send", "280mA", "--radio-receive", "20..40mA", "--join-time", "2s"]
    ways = by_way(*flags, *LINK, *radio, "--while-computing", "listen")
    assert [ways["full"]["left_out"], ways["full"]["energy_mj"]] == ["", "648.0"]
    assert ways["kept"]["battery_days"] == "" and "--radio-idle" in ways["kept"]["reason"]


def test_without_a_current_there_is_time_but_no_energy(chip):
    full = by_way(*chip, "--clock", "200MHz")["full"]
    assert numbers(full, "cpu_ms", "energy_mj", "battery_days") == [500, None, None]
    assert "no current for the CPU at 200 MHz" in full["reason"]


def test_an_interval_that_is_too_short_is_caught(chip):
    ways = by_way(*chip, *USE, "--interval", "3s")
    assert numbers(ways["full"], "energy_mj", "bytes_per_month", "battery_days") == [
        704,
        None,
        None,
    ]
    assert "--interval 3 s" in ways["full"]["reason"]
    assert ways["resumed"]["battery_days"]
    refusal = tlscost("predict", *chip, *USE, "--interval", "100ms", status=2)
    assert "shorter than the connection" in refusal.stderr and not refusal.stdout


def test_what_was_not_run_is_blank(chip):
    resumed = by_way(*chip, "--protocol", "dtls1.2")["resumed"]
    assert [resumed["status"], resumed["latency_ms"]] == ["unsupported", ""]
    assert "--protocol dtls1.2 --resume none,ticket --out" in resumed["reason"]


def test_a_run_without_records_has_its_handshakes_figures(chip, tmp_path):
    bare = [made_results(tmp_path / "bare", with_records=False), *chip[1:], *USE]
    ways = by_way(*bare)
    # The full sums, less two records of 10 ms and 30 bytes each.
    figures = numbers(ways["full"], "handshake_ms", "cpu_ms", "network_ms", "records_ms")
    assert figures == [900, 980, 701, None]
    for way in ("full", "resumed"):
        assert ways[way]["left_out"] == "the records" and ways[way]["battery_days"]
        assert "LEAVE OUT the time and bytes that TLS adds to the data" in ways[way]["reason"]
    assert [ways["kept"]["status"], ways["kept"]["latency_ms"]] == ["unsupported", ""]
    for_people = tlscost("predict", *bare, "--keep-alive", "30s")
    assert "full handshake (no records)" in for_people.stdout
    assert "--keep-alive has no effect" in for_people.stderr
    alone = by_way(*bare, "--bytes", "0", "--reply-bytes", "0")["full"]
    assert [alone["cpu_ms"], alone["left_out"], alone["reason"]] == ["980.0", "", ""]


def test_a_clock_that_the_profile_does_not_list_is_predicted_with_a_note(chip):
    result = tlscost("predict", *chip, *USE, "--clock", "25MHz", "--format", "json")
    full = json.loads(result.stdout)[1]
    # 4 s at 5 mA takes the charge that 1 s at 20 mA did.
    assert [full["cpu_ms"], full["energy_mj"], full["assumed"]] == [4000, 704, "clock"]
    assert "as many cycles at 25 MHz" in result.stderr
    assert "The CPU's current: Assumed from that at 100 MHz" in result.stderr
    assert "assumed to take" not in tlscost("predict", *chip, "--format", "json").stderr


@pytest.mark.parametrize(
    ("buffers", "fragment", "up", "down"),
    [
        ((8192, 16384), 0, 16384, 8192),
        ((16384, 3000), 0, 3000, 16384),
        ((16384, 16384), 512, 512, 512),
    ],
)
def test_each_direction_has_the_records_that_the_build_allows(
    chip, tmp_path, buffers, fragment, up, down
):
    folder = made_results(tmp_path / "small", buffers=buffers, fragment_bytes=fragment)
    for request, reply, size in ((1_500_000, 0, up), (0, 1_500_000, down)):
        flags = ["--bytes", request, "--reply-bytes", reply, "--format", "json"]
        result = tlscost("predict", folder, *chip[1:], *flags)
        # A whole record takes 10 ms, as does the rest.
        expected_ms = 10 * ceil(1_500_000 / size)
        assert json.loads(result.stdout)[1]["records_ms"] == pytest.approx(expected_ms, rel=0.005)
        must_agree = f"server must agree to send no record over {down:,} bytes" in result.stderr
        assert must_agree == (reply > 0 and down < 16384)
    ranked = tlscost("recommend", folder, "--pfs", "--bytes", "1.5MB", "--format", "json")
    best, records = json.loads(ranked.stdout)[0], ceil(1_500_000 / up) + ceil(1_500_000 / down)
    assert best["data"] == pytest.approx(records * RECORD, rel=1e-6)
    assert best["wire_bytes"] == 2300 + 3_000_000 + records * RECORD_OVERHEAD_BYTES
    assert f"up to {up:,} bytes from the client and {down:,} from the server" in ranked.stderr
    assert ("server must agree" in ranked.stderr) == (down < 16384)


def test_the_buffers_are_those_of_the_side_that_was_built(tmp_path):
    folder = made_results(tmp_path / "small", buffers=(8192, 16384))
    flags = ("recommend", folder, "--bytes", "1MB", "--optimize-for", "server")
    assert "Beware: the client must agree to send no record over 8,192" in tlscost(*flags).stdout
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["build"]["stand_in"] = {"peer": "server"}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert "Beware: the server must agree" in tlscost(*flags).stdout


@pytest.mark.parametrize(
    ("command", "idle"),
    [
        (["recommend"], ["--rtt", "50ms", "--mss", "536"]),
        (["recommend", "--bytes", "0"], ["--record-bytes", "100"]),
        (["recommend", "--device", "CHIP"], ["--accelerators", "off"]),
        (["predict", "--device", "CHIP", "--view", "messages"], ["--rtt", "1s", "--bytes", "9"]),
        (["predict", "--device", "CHIP", "--view", "energy"], ["--battery", "1Ah"]),
        (["predict", "--device", "CHIP", "--protocol", "dtls1.2"], ["--window-segments", "1"]),
        (["predict", "--device", "CHIP", "--reply-bytes", "0"], ["--server-time", "1s"]),
        (["predict", "--device", "CHIP", "--clock", "200MHz"], ["--sleep-current", "1mA"]),
        (["predict", "--device", "CHIP"], ["--while-computing", "listen"]),
    ],
)
def test_a_flag_without_effect_is_accepted_with_a_note(made, tmp_path, command, idle):
    profile = made_profile(tmp_path, CHIP)
    words = [*(profile if word == "CHIP" else word for word in command), made, "--format", "csv"]
    without, with_them = tlscost(*words), tlscost(*words, *idle)
    assert with_them.stdout == without.stdout and "no effect" not in without.stderr
    assert re.search(f"{', '.join(idle[::2])} (has|have) no effect", with_them.stderr)


def test_a_boards_times_are_used_and_the_result_is_still_predicted(tmp_path):
    board = made_results(tmp_path / "board", on_board=True)
    flags = [board, "--device", made_profile(tmp_path)]
    full = by_way(*flags, *USE)["full"]
    assert numbers(full, "cpu_ms_low", "cpu_ms_high", "latency_ms") == [50, 50, 757]
    labels = [full[name] for name in ("origin", "cpu_basis", "accelerators", "counts", "assumed")]
    assert labels == ["predicted", "measured", "sha", "", ""]
    assert rows("recommend", *flags, *LINK, "--pfs")[0]["cost"] == "757.0"
    assert "Leave out --clock" in tlscost("predict", *flags, "--clock", "200MHz", status=2).stderr
    assert "--device esp32c3" in tlscost("predict", board, "--device", "rp2040", status=2).stderr


def test_a_servers_build_is_not_taken_for_the_client(made, tmp_path):
    folder = shutil.copytree(made, tmp_path / "server")
    manifest = json.loads((folder / "manifest.json").read_text())
    flags = ("--device", made_profile(tmp_path))
    assert "NOT your build's" not in tlscost("predict", folder, *flags).stdout
    manifest["build"]["stand_in"] = {"peer": "client"}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert "NOT your build's" in tlscost("predict", folder, *flags).stdout


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["predict"], "pass --device"),
        (["predict", FIXTURE, "--device", "esp32c3"], "tlscost run --target esp32c3"),
        (["recommend", FIXTURE, "--device", "rp2040"], "tlscost run --target cortex-m0"),
        (["recommend", "--device", "rp2040", "--target", "host"], "Leave out --target"),
        (["predict", "--device", "esp32", "--levels", "own"], "tlscost run --target esp32c3"),
        (["predict", "--device", "esp32", "--interval", "10m"], "10ms, 10min or 10months"),
        (["predict", "--device", "esp32", "--self-discharge", "3%"], "3%/year or 3%/month"),
        (["predict", "--device", "esp32", "--usable", "0.8"], "as 80%"),
        (["predict", "--device", "rp2040", "--radio-send", "1mA"], "--radio-receive"),
        (["recommend", "--max-time", "2s"], "Pass --device"),
        (["recommend", "--reply-bytes", "1kB"], "Pass --device"),
        (["predict", "--device", "stm32f411", "--clock", "101MHz"], "100 MHz or a lower one"),
        (["predict", "--device", "stm32f411", "--clock", "32Hz"], "down to 0.01 MHz"),
        (["report", FIXTURE, "--battery", "1Ah", "--out", "unwritten.html"], "Pass --device"),
        (["predict", "--device", "esp32", "--stay-associated", "--join-time", "3s"], "nor joins"),
        (["table", "--device", "rp2040", "--suites", "168"], "run `tlscost predict`"),
    ],
)
def test_bad_input_names_the_fix(arguments, fix, tmp_path):
    assert fix in tlscost(*arguments, status=2, cwd=tmp_path).stderr


def test_an_accelerator_changes_the_order(made, tmp_path):
    flags = [made, "--device", made_profile(tmp_path, CHIP + RADIO + CURVE_UNIT), *LINK]

    def ranked(*more):
        found = rows("recommend", *flags, *more)
        assert {(row["origin"], row["metric"]) for row in found} == {("predicted", "latency_ms")}
        return [(row["key_exchange"], float(row["cost"])) for row in found]

    # 707 ms of network and 100 of set-up and records; RSA takes 400, and the curves 900 or 90.
    assert ranked("--accelerators", "off") == [("RSA", 1210), ("ECDHE-ECDSA", 1710)]
    assert ranked() == [("ECDHE-ECDSA", 897), ("RSA", 1210)]
    assert ranked("--optimize-for", "server")[0][1] == 707 + 140 + 20


def test_the_limit_holds_the_upper_end(chip):
    flags = ["recommend", *chip, *LINK, "--pfs", "--max-time"]
    text = tlscost(*flags, "2.28s").stdout
    assert "Cost:   1.7 s (1.1-2.3) for the client to connect" in text
    assert "resumed by session ticket (--resume), it takes 540 ms" in text
    refusal = tlscost(*flags, "2s", status=3).stderr
    assert "--max-time 2s (the least is a predicted range up to 2.28 s, with TLS_ECDHE" in refusal


@pytest.mark.slow
def test_the_command_for_a_missing_way_measures_it(keys, tmp_path):
    folder = tmp_path / "my run"
    run = ["run", "--target", "esp32c3", "--suites", ECDHE_ECDSA, "--levels", "low"]
    tlscost(*run, "--no-footprint", "--out", folder)
    before = by_way(folder, "--device", "esp32c3")
    command = shlex.split(before["resumed"]["reason"].split("`")[1])
    tlscost(*command[1:], "--no-footprint")
    after = by_way(folder, "--device", "esp32c3")
    assert after["full"] == before["full"]
    assert float(after["resumed"]["cpu_ms"]) < float(after["full"]["cpu_ms"]) / 10
