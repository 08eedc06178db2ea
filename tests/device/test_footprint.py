"""Flash and static RAM, from real links."""

import re
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import pytest

import tlscost as api
from support import DEADLINE_S, ECDHE_ECDSA, PSK, ids, level_keys, prose, rows, tlscost
from support.in_process import ask
from support.made_chains import SHA384, issue, p256, p384, rsa_key, save
from tlscost.analysis.data.footprint import flash_of
from tlscost.metrics import PEERS
from tlscost.profiler.backends.interface import LeastBuild
from tlscost.profiler.backends.mbedtls.backend import Mbedtls
from tlscost.profiler.backends.mbedtls.configuration.header import write_header
from tlscost.profiler.backends.mbedtls.minimal_config import minimal_config
from tlscost.profiler.build.firmware import prepare_firmware
from tlscost.profiler.build.footprint import FootprintLinker, needed_by
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.credentials.request import PeerFiles, UserCredentials
from tlscost.profiler.credentials.user import user_credentials
from tlscost.profiler.platforms.qemu import platform
from tlscost.profiler.platforms.serial.requests import connection_request
from tlscost.profiler.platforms.serial.responses import read_response
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.matrix import group_of
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.cell import Cell
from tlscost.store.conditions import Load, RecordOptions
from tlscost.store.folder import read_footprints
from tlscost.store.footprints import Footprint, FootprintKey
from tlscost.store.reference import reference_folder
from tlscost.targets import TARGETS
from tlscost.tls.levels import LEVELS

ECDSA_CBC_SHA384, DHE_PSK, PSK_CCM_8 = 49188, 170, 49320
ECDHE_RSA, ECDHE_RSA_SHA384 = 49199, 49200
AES_128, AES_256, CHACHA20 = 0x1301, 0x1302, 0x1303
MUTUAL_TICKET = {"resume": "ticket", "client_auth": "yes"}
TLS13_ECDSA = {"protocol": "tls1.3", "key_exchange": "ECDHE-ECDSA"}
SMALL_DATAGRAMS = RecordOptions(mtu_bytes=500, connection_id_bytes=4, max_fragment_bytes=1024)
C3 = reference_folder(TARGETS["esp32c3"])


def scenario_of(suite_id, level="normal", group="", link=None, **axes):
    cell = Cell(library="", suite_id=suite_id, level=level, group=group, payload_bytes=64, **axes)
    cell = cell.replace(group=group or group_of(cell.suite, LEVELS[level]))
    return Scenario(cell, level_keys(level)[level], link or RecordOptions())


def config_of(firmware, scenario, peers=PEERS):
    programs = (FootprintKey.of(scenario.cell, peer) for peer in peers)
    configs = [minimal_config(firmware.library, each, scenario) for each in programs]
    return {name: value for config in configs for name, value in config.items()}


def linked_flash(firmware, config, scenario):
    library = firmware.library
    reconfigured = library.reconfigured(config)
    least = LeastBuild(reconfigured, reconfigured.source_files)
    return FootprintLinker(library).sizes(least, FootprintKey.of(scenario.cell, "client"))[0]


def firmware_of(**request):
    return prepare_firmware(TARGETS["esp32c3"], BuildRequest(**request), 2, Progress())


@pytest.fixture(scope="module")
def firmware():
    return firmware_of()


@pytest.fixture(scope="module")
def linked(keys, tmp_path_factory):
    out = tmp_path_factory.mktemp("linked") / "results"
    selection = ["--suites", ids([PSK, ECDHE_ECDSA, ECDSA_CBC_SHA384]), "--levels", "normal"]
    tlscost("run", "--target", "esp32c3", "--out", out, *selection, "--no-records")
    return out


def test_each_peer_holds_its_own_modules_alone(linked, firmware):
    table = rows("table", linked, "--view", "footprint")
    flash = {(row["key_exchange"], row["peer"]): int(row["flash_bytes"]) for row in table}
    assert list(flash) == [(name, peer) for name in ("PSK", "ECDHE-ECDSA") for peer in PEERS]
    listing = subprocess.check_output(["riscv64-unknown-elf-size", firmware.emulated], text=True)
    everything = int(listing.splitlines()[1].split()[0])
    assert 15_000 < flash["PSK", "client"] < flash["ECDHE-ECDSA", "client"] / 2 < everything / 4
    both = config_of(firmware, scenario_of(PSK))
    assert (
        linked_flash(firmware, both, scenario_of(PSK))
        > max(flash["PSK", peer] for peer in PEERS) + 1000
    )
    # AES computes its tables into RAM: 2 S-boxes, 8 tables of 256 words, and 10 round constants.
    assert all(0 <= int(row["static_ram_bytes"]) - 8744 < 300 for row in table)
    assert list(api.load(linked).footprints["flash_bytes"]) == list(flash.values())


@pytest.mark.slow
def test_a_predicted_size_is_near_its_real_link(linked, firmware):
    by_suite = {int(row["suite_id"]): row for row in rows("recommend", linked)}
    assert by_suite[ECDHE_ECDSA]["flash_origin"] == "measured"
    assert by_suite[ECDSA_CBC_SHA384]["flash_origin"] == "predicted"
    config = config_of(firmware, scenario_of(ECDSA_CBC_SHA384), ["client"])
    real = linked_flash(firmware, config, scenario_of(ECDSA_CBC_SHA384))
    assert real > int(by_suite[ECDHE_ECDSA]["flash_bytes"]) + 5000
    assert int(by_suite[ECDSA_CBC_SHA384]["flash_bytes"]) == pytest.approx(real, rel=0.02)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def connect_minimally(full, scenario, peers, folder):
    """A peer that the configuration lacks comes from the default one."""
    source, header = full.library.source, folder / "minimal.h"
    header.write_text(write_header(config_of(full, scenario, peers), source))
    small = firmware_of(library=source.version[:-2], config=header)
    assert not small.library.settled.overridden
    assert len(small.library.configuration) < len(full.library.configuration) * 0.7
    request = connection_request(scenario, 1, (), Load())
    with platform.emulate(small) as device:
        measurement = read_response(device.run(request, DEADLINE_S)).result.measurement
    assert (measurement.status, measurement.reason) == ("ok", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("library", "peers", "suite_id", "axes"),
    [
        ("2.28", PEERS, DHE_PSK, {"level": "low", "protocol": "dtls1.2", "resume": "id"}),
        ("2.28", PEERS, ECDHE_ECDSA, {"level": "low"}),
        ("3.6", PEERS, AES_128, TLS13_ECDSA | MUTUAL_TICKET | {"group": "x25519"}),
        slow("3.6", ["client"], AES_128, TLS13_ECDSA | {"level": "high"}),
        slow("3.6", ["server"], CHACHA20, TLS13_ECDSA | {"resume": "ticket"}),
        slow("3.6", PEERS, AES_256, {"protocol": "tls1.3", "key_exchange": "ECDHE-RSA"}),
        slow("3.6", PEERS, AES_128, {"protocol": "tls1.3", "key_exchange": "PSK"}),
        slow("3.6", PEERS, AES_128, {"protocol": "tls1.3", "key_exchange": "ECDHE-PSK"}),
        slow("3.6", PEERS, PSK_CCM_8, {"protocol": "dtls1.2", "link": SMALL_DATAGRAMS}),
        slow("2.28", PEERS, ECDHE_RSA, MUTUAL_TICKET | {"group": "x25519"}),
    ],
)
def test_a_minimal_configuration_completes_a_handshake(tmp_path, library, peers, suite_id, axes):
    """A size is worth nothing if the program could not connect."""
    connect_minimally(firmware_of(library=library), scenario_of(suite_id, **axes), peers, tmp_path)


@pytest.fixture(scope="module")
def own_keys(keys, tmp_path_factory):
    """An RSA server under a P-384 root, and a P-256 client under an RSA root."""
    folder = tmp_path_factory.mktemp("own")
    root, other = issue("Root", p384(), digest=SHA384), issue("Devices", rsa_key())
    server = [issue("server", rsa_key(), root, hosts=["example.com"]), root]
    client = [issue("client", p256(), other, hosts=["device"]), other]
    request = UserCredentials(
        server=PeerFiles(*save(folder, server)),
        client=PeerFiles(*save(folder, client, "client")),
        **dict.fromkeys(("server_name", "connect", "request")),
    )
    plan = SimpleNamespace(target=TARGETS["esp32c3"], keys=keys, jobs=2)
    with user_credentials(request, plan, Progress()) as made:
        yield made


def own_scenario(own_keys, suite_id, **axes):
    usual = scenario_of(suite_id, **axes)
    return replace(usual, cell=usual.cell.replace(level="own"), credentials=own_keys)


def test_a_peer_has_the_modules_of_the_certificates_that_it_reads(firmware, own_keys):
    scenario = own_scenario(own_keys, ECDHE_RSA)
    client, server = (config_of(firmware, scenario, [peer]).keys() for peer in PEERS)
    of_the_root = {"MBEDTLS_ECP_DP_SECP384R1_ENABLED", "MBEDTLS_SHA512_C"}
    assert (of_the_root & client, of_the_root & server) == (of_the_root, set())
    assert "MBEDTLS_ECDSA_C" in server
    # With the root's hash in it already, a client's size is no sum.
    needed = needed_by(own_scenario(own_keys, ECDHE_RSA_SHA384), Mbedtls())
    whole = [key for key in needed if key.key_exchange != "PSK" and key != key.usual]
    assert [(key.peer, key.level, key.group) for key in whole] == [("client", "own", "secp256r1")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite_id", "axes"),
    [(ECDHE_RSA, {}), (AES_128, {"protocol": "tls1.3", "key_exchange": "ECDHE-RSA"})],
)
def test_a_minimal_configuration_serves_own_chains(own_keys, tmp_path, suite_id, axes):
    scenario = own_scenario(own_keys, suite_id, client_auth="yes", **axes)
    connect_minimally(firmware_of(library="3.6"), scenario, PEERS, tmp_path)


@pytest.mark.slow
def test_each_variant_has_a_size_of_its_own(keys, tmp_path):
    selection = ["--suites", PSK, "--levels", "normal", "--no-records"]
    run = ["run", "--target", "esp32c3", "--out", tmp_path, *selection]
    tlscost(*run, "--protocol", "tls1.2,dtls1.2")
    tlscost(*run, "--protocol", "tls1.2,tls1.3", "--resume", "ticket", "--no-footprint")
    table = rows("table", tmp_path, "--view", "footprint", "--peer", "server")
    flash = {(row["protocol"], row["resume"]): row["flash_bytes"] for row in table}
    assert flash.pop(("tls1.2", "ticket")) == ""
    assert int(flash.pop(("dtls1.2", "none"))) > int(flash.pop(("tls1.2", "none"))) + 4000
    assert not flash


@pytest.mark.parametrize(
    "axes",
    [{"protocol": "dtls1.2"}, {"resume": "id"}, {"client_auth": "yes"}, {"group": "x25519"}],
)
def test_a_size_is_never_borrowed_from_another_variant(keys, axes):
    classic = read_footprints(C3)
    for suite_id in (ECDHE_ECDSA, ECDSA_CBC_SHA384):
        assert flash_of(classic, scenario_of(suite_id).cell, "client")
        assert flash_of(classic, scenario_of(suite_id, **axes).cell, "client") is None


@pytest.mark.parametrize(
    ("library", "peer", "suite_id", "axes", "origin"),
    [
        slow("2.28", "server", PSK_CCM_8, {"protocol": "dtls1.2", "resume": "ticket"}, "predicted"),
        slow("2.28", "client", ECDSA_CBC_SHA384, {"protocol": "dtls1.2"}, "predicted"),
        slow("3.6", "client", CHACHA20, TLS13_ECDSA, "predicted"),
        slow("3.6", "client", AES_256, TLS13_ECDSA, "predicted"),
        slow("3.6", "client", AES_256, TLS13_ECDSA | {"level": "high"}, "measured"),
    ],
)
def test_another_cipher_is_predicted_well_or_else_linked(library, peer, suite_id, axes, origin):
    scenario, linker = (
        scenario_of(suite_id, **axes),
        FootprintLinker(firmware_of(library=library).library),
    )
    linked = {
        key: linker.footprint(key, scenario)
        for key in needed_by(scenario, Mbedtls())
        if key.peer == peer
    }
    real = linker.footprint(FootprintKey.of(scenario.cell, peer), scenario).flash_bytes
    assert flash_of(linked, scenario.cell, peer) == (pytest.approx(real, rel=0.02), origin)


def test_a_line_is_read_back_and_its_labels_are_checked():
    key = FootprintKey("PSK", "client", "own", "AES-128-CCM", "tls1.3", "ticket", "no", "x25519")
    line = Footprint(*key, "ok", "", 2, 1).to_line()
    assert Footprint.from_line(line) == Footprint(*key, "ok", "", 2, 1)
    for good, bad, cause in (
        ("tls1.3", "ssl3", "protocol 'ssl3'"),
        ('"x25519"', "[]", "group"),
        ("resume", "other", "'other'"),
        (":2", ":null", "unusable sizes"),
    ):
        with pytest.raises(ValueError, match=cause):
            Footprint.from_line(line.replace(good, bad))


def test_max_flash_decides():
    needs = ["--pfs", "--asymmetric-auth", "--no-deprecated"]
    free = rows("recommend", C3, *needs)
    limit = int(free[0]["flash_bytes"]) - 3000
    result = rows("recommend", "--library", "2.28", *needs, "--max-flash", limit)
    assert [row["suite"] for row in result] == [
        row["suite"] for row in free if int(row["flash_bytes"]) <= limit
    ]
    assert (result[0]["target"], result[0]["key_exchange"]) == ("esp32c3", "ECDHE-ECDSA")
    assert (
        f"--max-flash {limit} decides it"
        in tlscost("recommend", "--library", "2.28", *needs, "--max-flash", limit).stdout
    )
    least = min(int(row["flash_bytes"]) for row in free)
    refusal = tlscost(
        "recommend", "--library", "2.28", *needs, "--max-flash", "20kB", status=3
    ).stderr
    assert f"--max-flash 20000 (the least is {least:,} bytes" in refusal
    assert "--opt Os" in refusal
    code = tlscost("recommend", C3, "--max-flash", "1MB", "--emit", "c").stdout
    assert code.count("    MBEDTLS_TLS_") == 1


def test_a_recommendation_calls_only_unlinked_sizes_predicted():
    def caption(*suites):
        text = ask("recommend", C3, "--suites", ",".join(map(str, suites)), "--top", 2).stdout
        return re.findall(
            r"alone \((\w+)\)|(measured) in a link|(predicted) from links", prose(text)
        )

    assert caption(ECDHE_ECDSA) == [("measured", "", ""), ("", "measured", "")]
    assert caption(ECDSA_CBC_SHA384) == [("predicted", "", ""), ("", "", "predicted")]
    assert caption(ECDHE_ECDSA, 52393)[1:] == [("", "measured", ""), ("", "", "predicted")]


@pytest.mark.slow
def test_a_build_for_size_is_smaller_and_has_its_own_costs(linked, tmp_path):
    selection = ["--suites", PSK, "--levels", "normal", "--no-records"]
    tlscost("run", "--target", "esp32c3", "--opt", "Os", "--out", tmp_path / "small", *selection)
    small, fast = (
        rows("recommend", each, "--suites", PSK, "--bytes", 0)[0]
        for each in (tmp_path / "small", linked)
    )
    assert int(small["flash_bytes"]) < 0.95 * int(fast["flash_bytes"])
    # Not always more: on this core, SHA-256 takes fewer instructions at -Os.
    assert int(small["cost"]) != int(fast["cost"])
    assert "at -Os" in tlscost("table", tmp_path / "small", "--view", "footprint").stdout
    assert "-O2 against -Os" in tlscost("crosscheck", tmp_path / "small").stdout
    assert "Choose from Os" in tlscost("build", "--opt", "fast", status=2).stderr


def test_where_there_are_no_sizes(linked, keys, tmp_path):
    for command in (["table", "--view", "footprint"], ["recommend", "--max-flash", "90kB"]):
        assert "run --target esp32c3" in tlscost(*command, reference_folder(), status=2).stderr
    selection = ["--suites", PSK, "--levels", "normal", "--no-records", "--no-footprint"]
    tlscost("run", "--target", "esp32c3", "--out", tmp_path / "bare", *selection)
    refusal = tlscost("table", tmp_path / "bare", "--view", "footprint", status=2).stderr
    assert "or had --no-footprint" in refusal
    tlscost("merge", tmp_path / "bare", linked, "--out", tmp_path / "both")
    view = ["--view", "footprint"]
    assert rows("table", tmp_path / "both", *view) == rows("table", linked, *view)
