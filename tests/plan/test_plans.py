"""`plan` from the file to the answer: the examples, the rules of ranking, and what it measures."""

import csv
import io
import os
import re
import shutil
import signal
import subprocess

import pytest

import tlscost as api
from support import ROOT, TLSCOST, prose, read_until, rows, started, tlscost
from tlscost.analysis.predict.devices.profile_file import load_profile, shipped_names
from tlscost.profiler.backends.mbedtls.source import get_source
from tlscost.profiler.build import cache
from tlscost.profiler.progress import Progress

EXAMPLES = ROOT / "examples"
SENSOR = EXAMPLES / "cellular-sensor.toml"
CONTRACT = """rank design fits in_the_way library_name library protocol suite group way latency_ms
    energy_mj bytes_per_month battery_days heap_peak_bytes flash_bytes"""
PREDICTED = ("latency_ms", "energy_mj", "bytes_per_month", "battery_days")


@pytest.fixture
def project(tmp_path):
    def write(text, device="nrf9160"):
        (tmp_path / "tlscost.toml").write_text(f'device = "{device}"\n{text}')
        return tmp_path / "tlscost.toml"

    return write


def column(table, name):
    return [row[name] for row in table]


def compiles(folder, *flags):
    """The C settings together, against the library's headers."""
    include = get_source("3.6", Progress()).folder / "include"
    headers = [word for each in folder.glob("tls_settings*.h") for word in ("-include", each)]
    command = ["gcc", "-Wall", "-Werror", "-fsyntax-only", f"-I{include}", f"-I{folder}", *flags]
    return headers and subprocess.run([*command, *headers, "-xc", os.devnull]).returncode == 0


def test_a_cellular_sensor_ships_coap_with_a_connection_id(tmp_path):
    table = rows("plan", SENSOR, "--out", tmp_path)
    assert list(table[0])[:16] == CONTRACT.split()
    assert column(table, "way") == ["connection_id", "resumed", "kept"]
    assert column(table, "role") == ["ship", "alternative", "alternative"]
    days = list(map(float, column(table, "battery_days")))
    assert days == sorted(days, reverse=True)
    for row, name in ((row, name) for row in table for name in PREDICTED):
        assert float(row[f"{name}_low"]) <= float(row[name]) <= float(row[f"{name}_high"])
    assert "CONFIG_MBEDTLS_SSL_DTLS_CONNECTION_ID=y" in (tmp_path / "prj.conf").read_text()
    assert "connection id (RFC 9146) of 8 bytes" in prose((tmp_path / "server.txt").read_text())
    assert "mbedtls_ssl_set_cid" in (tmp_path / "tls_settings.h").read_text()
    assert compiles(tmp_path)


def test_its_figures_are_those_of_predict():
    best = rows("plan", SENSOR)[0]
    flags = "--device nrf9160 --accelerators off --link lte-m --application coap --bytes 200 "
    flags += "--reply-bytes 20 --interval 1h --battery 2xAA --reconnect 1d --connection-id 8 "
    flags += f"--client-auth yes --suites {best['suite']}"
    (same,) = [row for row in rows("predict", *flags.split()) if row["way"] == best["way"]]
    assert [same[name] for name in PREDICTED] == [best[name] for name in PREDICTED]


def test_the_gate_fails_when_a_budget_is_missed(tmp_path):
    file, out = shutil.copy(EXAMPLES / "budget-gate.toml", tmp_path), tmp_path / "ship"
    (row,) = rows("plan", file, "--out", out)
    assert (row["fits"], row["in_the_way"]) == ("yes", "")
    assert "#undef MBEDTLS_DEBUG_C\n" in (out / "mbedtls_user_config.h").read_text()
    assert compiles(out, '-DMBEDTLS_USER_CONFIG_FILE="mbedtls_user_config.h"')
    text, heap_bytes = (EXAMPLES / "budget-gate.toml").read_text(), int(row["heap_peak_bytes"])
    for limit, status in ((heap_bytes, 0), (heap_bytes - 1, 3)):
        (tmp_path / "budget-gate.toml").write_text(text.replace('"50kB"', str(limit)))
        said = tlscost("plan", file, "--out", out, status=status).stderr
    assert "no design fits. The nearest is 'Production': heap" in prose(said)
    assert {each.name for each in out.glob("[!.]*")} == {"report.html", "written.json"}


@pytest.mark.slow
def test_one_tuned_build_serves_aws_and_its_updates(keys, tmp_path):
    flags = (EXAMPLES / "aws-with-updates.toml", "--library", "3.6", "--out", tmp_path)
    telemetry, update = rows("plan", *flags)
    assert (telemetry["fits"], update["fits"], update["role"]) == ("yes", "yes", "always")
    assert update["limited_by"] == "window" and telemetry["auth"] == "mutual"
    assert {each["build"] for each in (telemetry, update)} == {"tuned"}
    assert 50_000 < int(update["flash_bytes"]) < int(telemetry["flash_bytes"]) < 200_000
    assert max(int(each["heap_peak_bytes"]) for each in (telemetry, update)) <= 48_000
    assert (
        "CONFIG_MBEDTLS_SSL_IN_CONTENT_LEN=16384" in (tmp_path / "sdkconfig.defaults").read_text()
    )
    assert telemetry["suite"].replace("_", "") in shipped_suites(tmp_path / "tls_settings.h")
    assert update["suite"].replace("_", "") in shipped_suites(tmp_path / "tls_settings_update.h")
    assert compiles(tmp_path)
    assert not (tmp_path / "mbedtls_config.h").exists()
    assert "OUT_CONTENT_LEN=4096" in (tmp_path / "sdkconfig.defaults").read_text()
    page = prose((tmp_path / "report.html").read_text()).partition("<details>")
    assert "close one connection before you open another" in page[0]
    assert "CHACHA20" in page[2].partition("Why this protocol and cipher")[2].partition("Where")[0]

    # The sizes are those of the very lines that it ships.
    text = (EXAMPLES / "aws-with-updates.toml").read_text().replace('library = "4"', "")
    for row in (telemetry, update):
        name = f'name = "{row["design"]}"'
        text = text.replace(name, f'{name}\nsuite = "{row["suite"]}"\nresume = "{row["resume"]}"')
    (tmp_path / "again.toml").write_text(f'config = "sdkconfig.defaults"\n{text}')
    sizes = ("flash_bytes", "heap_peak_bytes")
    again = rows("plan", tmp_path / "again.toml", "--library", "3.6")
    assert [[r[n] for n in sizes] for r in again] == [
        [r[n] for n in sizes] for r in (telemetry, update)
    ]


@pytest.mark.slow
def test_designs_with_two_libraries_say_what_each_rests_on(keys, project):
    designs = (f'[[design]]\nname = "{n}"\nlibrary = "{n}"' for n in ("3.6", "wolfssl"))
    common = (
        'budget.flash = "1MB"\nprotocol = "tls1.3"\nway = "full"\nsuite = "TLS_AES_128_GCM_SHA256"'
    )
    said = prose(tlscost("plan", project("\n".join([common, *designs]), "esp32c3")).stdout)
    assert (
        re.search("Stack +Build", said) and len(re.findall(r"kB +(wolfSSL|mbedTLS) \d", said)) == 2
    )
    assert "The first design's heap and flash are from" in said
    for caution in ("GPLv3", "is timed in software", "a build with all its algorithms"):
        assert caution in said


def shipped_suites(header):
    names = re.findall(r"MBEDTLS_(TLS\w+)", header.read_text())
    return [name.replace("TLS1_3", "TLS").replace("_", "") for name in names]


@pytest.mark.parametrize("chip", [name for name in shipped_names() if load_profile(name).timing])
def test_the_usual_designs_of_every_chip_need_no_measuring(project, tmp_path, chip):
    empty = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    table = rows("plan", project("", chip), env=empty)
    assert len({(row["protocol"], row["auth"]) for row in table}) == 9
    assert set(column(table, "time_from")) == {"model"} and not any(column(table, "risks"))
    latencies = list(map(float, column(table, "latency_ms")))
    assert latencies == sorted(latencies)
    assert not (tmp_path / "cache").exists()


def test_what_is_not_sound_competes_only_if_allowed(project):
    design = '[[design]]\nprotocol = "dtls1.2"\nauth = "psk"\nsuite = "PSK-AES128-CCM8"\n'
    (refused,) = rows("plan", project(design), status=3)
    assert "allow" in refused["in_the_way"] and refused["latency_ms"] == ""
    allowed = project(design + 'allow = ["no-forward-secrecy", "short-tag"]\nconnection_id = 8')
    assert rows("plan", allowed)[0]["suite"] == "TLS_PSK_WITH_AES_128_CCM_8"
    assert "Not sound, but allowed" in tlscost("plan", allowed).stdout


@pytest.mark.parametrize(
    ("design", "obstacle"),
    [
        ('protocol = "tls1.3"\nserver.accepts = "azure-iot-hub"', "Azure IoT Hub has no TLS 1.3"),
        ('auth = "psk"\nserver.accepts = "aws-iot"', "takes only auth = mutual"),
        ('protocol = "dtls1.2"\ntraffic.application = "mqtt"', "MQTT does not run over DTLS 1.2"),
        ('way = "kept"\ntraffic.application = "https"', "HTTP has no keep-alives"),
        ('budget.data = "1kB/month"', "over 1 kB"),
    ],
)
def test_a_design_that_does_not_fit_comes_last_with_its_obstacle(project, design, obstacle):
    table = rows("plan", project(f'[[design]]\nname = "a"\n{design}\n[[design]]\nname = "b"'))
    assert [(row["design"], row["fits"]) for row in table] == [("b", "yes"), ("a", "no")]
    assert obstacle in table[1]["in_the_way"]


def test_staying_on_wifi_names_light_sleep_and_ships_its_line(project, tmp_path):
    file = project('way = "kept"\npower.battery = "3xAA"', "esp32c3")
    said = prose(tlscost("plan", file, "--out", tmp_path / "ship").stdout)
    assert "priced with light sleep, which needs CONFIG_PM_ENABLE" in said
    assert "\nCONFIG_PM_ENABLE=y\n" in (tmp_path / "ship/sdkconfig.defaults").read_text()


def test_light_sleep_that_the_file_declines_is_not_shipped(project, tmp_path):
    file = project('way = "kept"\npower = { battery = "3xAA", light_sleep = false }', "esp32c3")
    tlscost("plan", file, "--out", tmp_path / "ship")
    assert "CONFIG_PM_ENABLE" not in (tmp_path / "ship/sdkconfig.defaults").read_text()


def test_an_id_across_deep_sleep_ships_the_option_to_save_it(project, tmp_path):
    file = project('way = "connection_id"\npower.battery = "3xAA"', "esp32c3")
    assert set(column(rows("plan", file, "--out", tmp_path / "ship"), "protocol")) == {"dtls1.2"}
    lines = (tmp_path / "ship/sdkconfig.defaults").read_text().splitlines()
    assert "CONFIG_MBEDTLS_SSL_CONTEXT_SERIALIZATION=y" in lines


def test_a_full_handshake_each_time_is_the_figure_of_that_mode(project):
    text = (
        'auth = "mutual"\nprotocol = "dtls1.2"\npower.battery = "2xAA"\ntraffic.interval = "1h"\n'
    )
    text += 'link.release_assistance = true\npower.sleep_current = "1uA"\n'
    said = prose(tlscost("plan", project(text)).stdout)
    (full,) = rows("plan", project(text + 'way = "full"'))
    assert f"each time: battery life {float(full['battery_days']) / 365.25:.1f} years" in said
    assert "Measure your board before you promise this battery life" in said


def test_daily_reports_say_that_they_reconnect(project):
    text = 'traffic = { application = "coap", interval = "1d" }\n'
    assert rows("plan", project(text))[0]["way"] == "full"
    assert "to need a full handshake" in tlscost("plan", project(text)).stdout
    assert rows("plan", project(text.replace("}", ', reconnect = "never" }')))[0]["way"] != "full"


def test_a_folder_of_the_users_is_not_written_into(tmp_path):
    (tmp_path / "prj.conf").write_text("mine")
    assert "Pass a new --out" in prose(tlscost("plan", SENSOR, "--out", tmp_path, status=2).stderr)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_python_has_the_commands_rows(project):
    frame, table = api.plan(SENSOR), rows("plan", SENSOR)
    assert list(frame.columns) == list(table[0])
    assert list(frame["battery_days"]) == list(map(float, column(table, "battery_days")))
    with pytest.raises(api.BudgetError) as caught:
        api.plan(project('budget.latency = "1ms"'))
    assert set(caught.value.frame["fits"]) == {"no"}


@pytest.mark.slow
def test_a_kill_loses_nothing_that_was_finished(keys, project, tmp_path):
    (tmp_path / "mine.h").write_text(
        (get_source("3.6", Progress()).folder / "include/mbedtls/mbedtls_config.h").read_text()
        + "#define MBEDTLS_SSL_OUT_CONTENT_LEN 4096\n"
    )
    designs = (f'[[design]]\nname = "{each}"\nprotocol = "{each}"' for each in ("tls1.2", "tls1.3"))
    file = project("\n".join(['config = "mine.h"\nlibrary = "3.6"\nauth = "psk"', *designs]))
    # A cache with the builds and keys of the tests, and no plan.
    (own := tmp_path / "cache" / cache.cache_root().name).mkdir(parents=True)
    for each in set(cache.cache_root().iterdir()) - {cache.cache_root() / "plans"}:
        (own / each.name).symlink_to(each)
    env = os.environ | {"XDG_CACHE_HOME": str(own.parent)}
    with started([*TLSCOST, "plan", file], env=env, start_new_session=True) as first:
        read_until(first, "Measuring the design 'tls1.3'")
        os.killpg(first.pid, signal.SIGKILL)
    second, third = (tlscost("plan", file, "--format", "csv", env=env) for _ in range(2))
    assert re.findall("Measuring the design '(.*)'", second.stderr) == ["tls1.3"]
    assert "Measuring" not in third.stderr and third.stdout == second.stdout
    for row in csv.DictReader(io.StringIO(third.stdout)):
        assert (row["build"], row["time_from"]) == ("own", "model")
        assert 20_480 < int(row["heap_peak_bytes"]) < 2 * 16_384

    file.write_text(file.read_text().replace("auth", 'budget.heap = "20kB"\nauth', 1))
    said = tlscost("plan", file, env=env, status=3).stderr
    assert "Measuring" not in said and "tune = true would look for a smaller build" in prose(said)
