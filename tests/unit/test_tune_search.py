"""The search on made-up figures, and what no candidate of any search may lose."""

import random
import re

import pytest

from support import ECDHE_ECDSA, PSK, TLS13_AES, level_keys
from support.emitted import sdkconfig_text
from tlscost.cli.options.build import chosen_build
from tlscost.emit.settings import Settings
from tlscost.profiler.backends.mbedtls.configuration.config_file import ConfigFile
from tlscost.profiler.backends.mbedtls.configuration.presets import choose_preset
from tlscost.profiler.backends.mbedtls.configuration.sdkconfig import (
    read_optimisation,
    read_sdkconfig,
)
from tlscost.profiler.backends.mbedtls.configuration.settle import settle
from tlscost.profiler.backends.mbedtls.tuning import tuner
from tlscost.profiler.backends.mbedtls.tuning.header import header_texts
from tlscost.profiler.backends.mbedtls.tuning.options import configured, options_for
from tlscost.profiler.backends.mbedtls.tuning.trimming import trim
from tlscost.profiler.build.programs import prepare_programs
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.matrix import group_of
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.profiler.sweep.workloads import sole_connection
from tlscost.profiler.tuning.options import Option, Reach
from tlscost.profiler.tuning.search import Search, Space
from tlscost.store.cell import Cell
from tlscost.store.conditions import Certificates, RecordOptions
from tlscost.store.tuning import Figures, Limits, pareto_front
from tlscost.targets import HOST
from tlscost.tls.levels import LEVELS

ECDHE_RSA, ECDSA_CBC = 49199, 49187
# Whoever has one of these keeps it.
SAFEGUARDS = [
    *("HAVE_TIME", "HAVE_TIME_DATE", "HAVE_ASM", "CTR_DRBG_C", "SSL_SERVER_NAME_INDICATION"),
    *("X509_CHECK_KEY_USAGE", "X509_CHECK_EXTENDED_KEY_USAGE", "X509_CRL_PARSE_C"),
]
OF_TLS12 = ["SSL_ENCRYPT_THEN_MAC", "SSL_EXTENDED_MASTER_SECRET", "SSL_FALLBACK_SCSV"]
OF_DTLS = ["SSL_DTLS_ANTI_REPLAY", "SSL_DTLS_HELLO_VERIFY", "SSL_DTLS_BADMAC_LIMIT"]
OF_DTLS += ["SSL_DTLS_CLIENT_PORT_REUSE"]
# Each of these would be faster or smaller.
WEAKENING = re.compile(
    r"ECP_NO_INTERNAL_RNG|PSA_ASSUME_EXCLUSIVE_BUFFERS|128_BIT_KEY|X509_ALLOW_|TRUNCATED_HMAC"
    r"|ALLOW_WEAK|ALLOW_SHA1|NULL_ENTROPY|GCM_LARGE_TABLE|MUL64_IS_CONSTANT_TIME|RENEGOTIATION"
)


def candidates(library, suite_id, peer, **axes):
    """The macros with each option changed alone, and with all changed at once."""
    start = prepare_programs(BuildRequest(library), 2, Progress()).library
    cell = Cell(library="", suite_id=suite_id, level="normal", group="", payload_bytes=64, **axes)
    cell = cell.replace(group=group_of(cell.suite, LEVELS["normal"]))
    trimmed = trim(start, Scenario(cell, level_keys()["normal"], RecordOptions()), peer)
    space = Space(options_for(start, trimmed, cell, peer))
    last = tuple(len(option.values) - 1 for option in space.options)
    choices = [*space.neighbours(space.start, space.options), last]
    settings = map(space.settings, choices)
    return start, cell, [configured(trimmed, each, cell, start.source) for each in settings]


def choice_of(cell):
    return Settings(cell, {cell.suite: ""}, ("client",), Certificates(), RecordOptions())


@pytest.mark.parametrize(
    ("library", "suite_id", "peer", "axes", "more"),
    [
        ("2.28", ECDSA_CBC, "client", {}, [*OF_TLS12, "ECDSA_DETERMINISTIC"]),
        ("2.28", ECDHE_RSA, "server", {"protocol": "dtls1.2"}, [*OF_TLS12, *OF_DTLS]),
        ("3.6", ECDHE_ECDSA, "client", {}, OF_TLS12),
        ("3.6", ECDHE_ECDSA, "server", {}, ["ECDSA_DETERMINISTIC", "ECP_C"]),
        ("3.6", ECDHE_ECDSA, "client", {"client_auth": "yes"}, ["ECDSA_DETERMINISTIC", "ECP_C"]),
        ("3.6", TLS13_AES, "client", {"protocol": "tls1.3", "key_exchange": "ECDHE-ECDSA"}, []),
    ],
)
def test_no_candidate_loses_a_safeguard(keys, library, suite_id, peer, axes, more):
    start, _, all_macros = candidates(library, suite_id, peer, **axes)
    wanted = {f"MBEDTLS_{name}" for name in (*SAFEGUARDS, *more)} & start.configuration.keys()
    assert len(wanted) >= 6 and len(all_macros) > 20
    for macros in all_macros:
        assert wanted <= macros.keys()
        assert not list(filter(WEAKENING.search, macros))


def test_a_small_input_buffer_says_what_the_peer_must_do(keys):
    _, cell, all_macros = candidates("2.28", PSK, "client")
    assert all_macros
    for macros in all_macros:
        size = macros["MBEDTLS_SSL_IN_CONTENT_LEN"]
        musts = list(tuner.peer_must(macros, cell, "client"))
        assert [f"over {size} bytes" in must for must in musts] == [True] * (size != "16384")
        assert ("MBEDTLS_SSL_MAX_FRAGMENT_LENGTH" in macros) == (size != "16384")


@pytest.mark.parametrize(
    ("suite_id", "axes"),
    [
        (PSK, {"protocol": "dtls1.2"}),
        (ECDHE_ECDSA, {"resume": "ticket", "client_auth": "yes"}),
        (0x1303, {"protocol": "tls1.3", "key_exchange": "ECDHE-ECDSA", "client_auth": "yes"}),
    ],
)
def test_the_sdk_reads_its_lines_as_the_header_says(keys, tmp_path, suite_id, axes):
    _, cell, (*_, macros) = candidates("3.6", suite_id, "client", **axes)
    text = sdkconfig_text(macros, "Os", choice_of(cell))
    file = ConfigFile(tmp_path, text, is_sdkconfig=True)
    read = read_sdkconfig(file, (3, 6), HOST)
    assert read_optimisation(file) == "-Os" and "unknown options" not in read.not_reproduced
    assert [name for name in macros if read.macros.get(name, "") is None] == []
    chosen = re.compile("KEY_EXCHANGE|SSL_PROTO|OUT_CONTENT_LEN|KEEP_PEER|SSL_(SRV|CLI)_C")
    names = list(filter(chosen.search, read.macros.keys() - {"MBEDTLS_SSL_MAX_CONTENT_LEN"}))
    assert names
    for name in names:
        assert read.macros[name] == macros.get(name), name
    assert read.macros["MBEDTLS_ECP_DP_SECP256R1_ENABLED"] == "", "the SDK needs a curve"
    # ESP-TLS never asks for smaller records.
    assert macros["MBEDTLS_SSL_IN_CONTENT_LEN"] == "1024" and "max_frag_len" not in text
    assert read.macros["MBEDTLS_SSL_IN_CONTENT_LEN"] == "16384" and "15,360" in text
    assert read.macros["MBEDTLS_ECP_DP_SECP384R1_ENABLED"] == "", "public CAs need it"


def test_the_sdks_lines_keep_what_the_user_defined(keys, tmp_path):
    _, cell, (macros, *_) = candidates("3.6", ECDHE_ECDSA, "client")
    kept = ["SSL_RENEGOTIATION", "KEY_EXCHANGE_ECDHE_PSK_ENABLED", "ECP_DP_CURVE25519_ENABLED"]
    for defined, expected in (([], None), (kept, "")):
        wanted = macros | {f"MBEDTLS_{name}": "" for name in defined}
        text = sdkconfig_text(wanted, "O2", choice_of(cell))
        read = read_sdkconfig(ConfigFile(tmp_path, text, is_sdkconfig=True), (3, 6), HOST)
        assert {read.macros[f"MBEDTLS_{name}"] for name in kept} == {expected}


@pytest.mark.parametrize("library", ["2.28", "3.6"])
def test_a_header_implies_its_library_and_optimisation(keys, tmp_path, library):
    start, _, (macros, *_) = candidates(library, PSK, "client")
    (text,) = header_texts(macros, start.source, "Os", ["A remark."]).values()
    (file := tmp_path / "saved.h").write_text(text, "utf-8-sig", newline="\r\n")

    def built(**flags):
        preset = choose_preset(request := chosen_build(config=file, **flags))
        remarks = settle(start.source, preset, start.toolchain).remarks
        return request.library, preset.optimisation, ["at -Os, and" in each for each in remarks]

    assert built() == (library, "-Os", [])
    assert built(opt="O2") == (library, "-O2", [True])


def test_it_says_what_becomes_of_dates(keys):
    _, cell, (macros, *_) = candidates("2.28", ECDHE_ECDSA, "client")
    assert "until the clock is set" in next(tuner.of_dates(macros, cell, "client"))
    assert not list(tuner.of_dates(macros, cell, "server"))
    del macros["MBEDTLS_HAVE_TIME_DATE"]
    assert "expired certificate is accepted" in next(tuner.of_dates(macros, cell, "client"))
    assert "ECDH_LEGACY_CONTEXT" not in sdkconfig_text(macros, "O2", choice_of(cell))


def test_a_chain_must_fit_the_buffers(keys):
    _, cell, (macros, *_) = candidates("2.28", ECDHE_RSA, "server")
    macros["MBEDTLS_SSL_OUT_CONTENT_LEN"] = "4096"
    assert "must fit 4096" in next(tuner.cautions(macros, cell, "server"))
    assert not list(tuner.cautions(macros, cell, "client"))
    macros["MBEDTLS_SSL_IN_CONTENT_LEN"] = "8192"
    assert "split at 4096" in next(tuner.peer_must(macros, cell, "client"))
    assert "RSA (not PSS)" in tuner.of_every_candidate(macros, cell)


def test_tls13_names_its_mode_of_pre_shared_key(keys):
    axes = {"protocol": "tls1.3", "key_exchange": "PSK"}
    _, cell, (macros, *_) = candidates("3.6", TLS13_AES, "client", **axes)
    assert "(psk_ke)" in tuner.of_every_candidate(macros, cell)


def test_a_build_for_one_connection_carries_its_records_in_that_one():
    axes = {"protocol": "tls1.3", "key_exchange": "ECDHE-RSA", "group": "x25519"}
    full = Cell(library="", suite_id=TLS13_AES, level="normal", payload_bytes=64, **axes)
    carrier = full.replace(payload_bytes=0)
    assert sole_connection([full, full.replace(resume="ticket")]) == [carrier]
    assert sole_connection([full, full.replace(level="low")]) == []


def made_up(seed):
    """Options that trade cost for memory, where costs multiply and the heap is a peak."""
    draw = random.Random(seed)
    reaches = [Reach.EVERYTHING, *[Reach.ARITHMETIC] * 2, *[Reach.APART] * 3]
    options = [Option(str(n), "abcd"[: draw.randint(2, 4)], r) for n, r in enumerate(reaches)]
    effects = [
        [(draw.uniform(0.6, 1.6), draw.randint(0, 5000), draw.randint(0, 4000)) for _ in o.values]
        for o in options
    ]

    def figures(choice):
        factors, flashes, heaps = zip(*(effects[n][at] for n, at in enumerate(choice)), strict=True)
        cost = factors[0] * (1e7 * factors[1] * factors[2] + 1e6 * sum(factors[3:]))
        heap = 20_000 + max(heaps[1:3]) + sum(heaps[3:])
        return Figures(round(cost), 50_000 + sum(flashes), heap, 0)

    return Space(options), figures


@pytest.mark.parametrize("seed", range(12))
def test_the_search_agrees_with_trying_everything(seed):
    space, figures = made_up(seed)
    everything = {choice: figures(choice) for choice in space.everything}
    flashes, heaps = (sorted(each.sizes[n] for each in everything.values()) for n in (0, 1))
    third = len(everything) // 3
    for limits in (Limits(), Limits(flashes[third], heaps[third]), Limits(1000)):
        search = Search(space, limits, lambda _, choices: list(map(figures, choices)))
        found, best = everything[search.run()], everything[space.best_measured(everything, limits)]
        # Two far apart may cost the same by chance.
        assert found.cost == pytest.approx(best.cost, rel=0.001)
        assert limits.excess(found) == limits.excess(best)
        assert len(search.measured) < 50


def test_a_candidate_that_fails_never_wins():
    space = Space([Option("buffer", ("16", "4", "1")), Option("window", ("2", "4"))])

    def figures(choice):
        fails = choice[0] == 2 or choice == (1, 1)
        return None if fails else Figures(100 - 50 * choice[1], 0, 100 - 40 * choice[0], 0)

    search = Search(space, Limits(heap_peak_bytes=70), lambda _, some: list(map(figures, some)))
    assert search.run() == (1, 0)


@pytest.mark.parametrize(("least_that_works", "tried_alone"), [(1, {1}), (4, {1, 2, 4})])
def test_of_a_size_only_the_smallest_that_works_is_tried_alone(least_that_works, tried_alone):
    sizes = (16, 8, 4, 2, 1)
    reluctance = {str(size): 16 - size for size in sizes}
    space = Space([Option("buffer", tuple(map(str, sizes)), reluctance=reluctance, is_size=True)])
    stages = {}

    def measure(stage, choices):
        some = [sizes[at] for (at,) in choices]
        stages.setdefault(stage, set()).update(some)
        return [Figures(9, 9, 100 + each, 0) if each >= least_that_works else None for each in some]

    assert Search(space, Limits(heap_peak_bytes=109), measure).run() == (sizes.index(8),)
    assert stages["Changing each option alone"] == tried_alone


def test_a_little_speed_is_no_reason_to_need_the_peer():
    space = Space([Option("buffer", ("16", "4"), reluctance={"4": 1})])
    measured = {(0,): Figures(100_000, 9, 20, 0), (1,): Figures(99_000, 9, 8, 0)}
    assert space.best_measured(measured, Limits()) == (0,)
    assert space.best_measured(measured, Limits(heap_peak_bytes=19)) == (1,)
    assert space.best_measured(measured | {(1,): Figures(97_000, 9, 8, 0)}, Limits()) == (1,)


def test_the_front_holds_what_nothing_beats():
    figures = {"fast": (1, 9, 9), "beaten": (3, 9, 9), "small": (5, 2, 9), "lean": (4, 9, 1)}
    assert pareto_front({name: Figures(*each, 0) for name, each in figures.items()}) == [
        "fast",
        "lean",
        "small",
    ]
