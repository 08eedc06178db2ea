"""Readers on folders that hold several protocols, groups and ways to connect."""

import re

import pytest

from support import REFERENCE, prose
from support.in_process import ask, rows
from support.mixed_results import CELLS, PER_BYTE, mixed_results, one, total, wire_bytes
from tlscost.analysis.data.axes import is_weaker
from tlscost.analysis.data.messages import message_of
from tlscost.analysis.data.record_costs import RecordCurve, record_curves
from tlscost.cli.commands.table import TableView
from tlscost.errors import InputError, LimitError
from tlscost.store import reference
from tlscost.store.folder import read_records
from tlscost.store.measurements import Transfer
from tlscost.text.headings import heading
from tlscost.tls.groups import GROUPS

AXES = ("protocol", "resume", "client_auth", "key_exchange", "level", "group")
SERVER = "localhost:8883"


def place(row):
    return tuple(row[axis] for axis in AXES)


def place_of(cell):
    return *cell.variant, cell.suite.key_exchange, cell.level, cell.group


def slowness(cell):
    """Another factor for each way to connect, so that a fit over two of them cannot be exact."""
    ways = (cell.protocol == "tls1.3", cell.resume != "none", cell.client_auth == "yes")
    return 2 + sum(2**n for n, way in enumerate([*ways, cell.group == "x25519"]) if way)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    scales = {"callgrind": lambda _: 1, "papi": slowness}
    return mixed_results(tmp_path_factory.mktemp("mixed"), scales=scales, link={"mtu_bytes": 576})


@pytest.fixture(scope="module")
def connected(tmp_path_factory):
    cells = [one(level="own"), one("tls1.3", level="own", group="x25519")]
    scales = {"callgrind": lambda _: 1, "papi": lambda _: 2}
    return mixed_results(tmp_path_factory.mktemp("own"), cells, scales, ["client"], server=SERVER)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--by", "key-exchange"],
        ["--view", "variants"],
        ["--view", "formula"],
        ["--view", "break-even"],
        ["--view", "break-even", "--by", "key-exchange"],
    ],
    ids=" ".join,
)
def test_no_cell_is_dropped_or_averaged_with_another(mixed, flags):
    table = rows("table", mixed, "--peer", "client", *flags)
    assert sorted((place(row), float(row["total"])) for row in table) == sorted(
        (place_of(cell), total(cell)) for cell in CELLS
    )


def test_derived_views_keep_to_one_way_to_connect(mixed):
    formulas = rows("table", mixed, "--view", "formula")
    assert formulas
    for row in formulas:
        assert row["residual"] in ("0.0", "")
    means = rows("table", mixed, "--view", "operations", "--by", "operation")
    assert means
    for row in means:
        assert float(row["stdev"] or 0) == 0
    break_evens = rows("table", mixed, "--view", "break-even")
    assert break_evens
    for row in break_evens:
        assert int(row["break_even_bytes"]) == int(row["total"]) / PER_BYTE[row["protocol"]]
    growth = rows("table", mixed, "--view", "growth", "--peer", "client")
    assert "own" not in {row["level"] for row in growth}
    assert {(r["protocol"], r["group_choice"]): r["increase"] for r in growth if r["increase"]} == {
        ("tls1.2", "level"): "50000.0",
        ("tls1.3", "level"): "50000.0",
        ("tls1.3", "x25519"): "0.0",
    }
    by_operation = rows(
        "table", mixed, "--view", "growth", "--by", "operation", "--groups", "x25519"
    )
    assert {r["key_bits"] for r in by_operation if r["operation"] == "ecdh_secret"} == {"255"}


def test_each_way_to_connect_has_its_own_fit(mixed, tmp_path):
    device = mixed_results(tmp_path, scales={"qemu": slowness})
    for command in (["table", mixed, "--view", "agreement"], ["crosscheck", mixed, device]):
        table = [row for row in rows(*command) if row["over"] != "cipher"]
        scales = {round(float(row["scale"]), 6) for row in table if row["section"] == "fit"}
        assert scales == set(map(slowness, CELLS))
        assert max(abs(float(row["error_percent"] or 0)) for row in table) < 1e-6
    assert f"both hold {len(CELLS)} configurations" in ask("crosscheck", mixed, device).stdout


@pytest.mark.parametrize("protocol", PER_BYTE)
def test_records_are_framed_as_their_protocol_does(mixed, protocol):
    curve = record_curves(read_records(mixed), "cest", protocol)["AES-128-GCM-SHA256"]["send"]
    assert curve.fit[1] == pytest.approx(PER_BYTE[protocol])
    for size in (2, 15, 31, 32, 200):
        assert curve.wire_bytes(size, 16384) == wire_bytes(protocol, size)


def test_a_record_of_tls13_holds_a_byte_less_than_its_buffer():
    run = [(1, 1, 37), (16, 1, 53), (4096, 1, 4133), (16384, 2, 16442), (50_000, 4, 50_100)]
    transfers = [Transfer(*each, 0, []) for each in run]
    curve = RecordCurve(one("tls1.3").suite, False, transfers, [90 * size for size, *_ in run])
    assert curve.wire_bytes(16383, 16384) == wire_bytes("tls1.3", 16383)
    assert [curve.wire_bytes(size, 16384) for size, *_ in run] == [wire for *_, wire in run]


@pytest.mark.parametrize(
    ("flags", "holds"),
    [
        (["--protocol", "TLSv1.3"], lambda c: c.protocol == "tls1.3"),
        (["--resume", "ticket"], lambda c: c.resume == "ticket"),
        (["--client-auth", "yes"], lambda c: c.client_auth == "yes"),
        (["--groups", "x25519,P-384"], lambda c: c.group in ("x25519", "secp384r1")),
        (["--groups", "level"], lambda c: c.group not in ("x25519", "secp224r1")),
        (["--key-exchanges", "PSK"], lambda c: not c.group),
        (["--suites", "PSK"], lambda c: not c.group),
        (["--levels", "own"], lambda c: c.level == "own"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_filters(mixed, flags, holds):
    assert set(map(place, rows("table", mixed, *flags))) == set(map(place_of, filter(holds, CELLS)))


def test_a_choice_that_was_not_measured_is_named(mixed):
    assert "not shown: --resume id" in ask("tree", mixed, "--resume", "none,id").stderr
    for command in ("table", "recommend"):
        with pytest.raises(InputError, match="none has --groups x448"):
            ask(command, mixed, "--groups", "x448")


def test_an_axis_is_shown_where_it_says_something(mixed):
    def shown(*flags):
        text = ask("table", mixed, *flags, "--format", "markdown").stdout
        headings = map(str.strip, text.splitlines()[0].split("|"))
        return {axis for each in headings for axis in AXES if each == str(heading(axis))}

    assert shown() == set(AXES)
    assert shown("--suites", "168", "--protocol", "tls1.2") == {"level"}
    assert shown("--protocol", "dtls1.2") == {"level", "protocol"}


def test_pieces_are_one_message_and_the_longest_is_shown(mixed):
    chosen = ["--suites", "4865", "--groups", "x25519", "--levels", "normal", "--peer", "client"]
    (handshake,) = rows("table", mixed, *chosen)
    assert (handshake["longest_step"], handshake["longest_step_name"]) == ("75000", "server_hello")
    messages = rows("table", mixed, *chosen, "--view", "messages")
    assert [(row["message"], row["cost"], row["longest_step"]) for row in messages] == [
        ("wrapup", "3000", "2250"),
        ("client_hello", "20000", "15000"),
        ("server_hello", "100000", "75000"),
    ]
    text = ask("explain", mixed, *chosen).stdout
    assert text.startswith("TLS_AES_128_GCM_SHA256 (TLS 1.3, ECDHE-ECDSA, x25519) at level normal")
    assert "the longest step is 75 k estimated cycles, in server_hello" in text


@pytest.mark.parametrize(
    ("cell", "step", "message"),
    [
        (one(), "certificate_verify", "client_key_exchange"),
        (one(client_auth="yes"), "certificate_verify#3", "certificate_verify"),
        (one(client_auth="yes"), "certificate_request", "certificate_request"),
        (one("dtls1.2"), "client_hello#2", "client_hello_with_cookie"),
        (one("tls1.3"), "certificate_request", "server_certificate"),
        (one("tls1.3", client_auth="yes"), "client_certificate", "client_certificate"),
        (
            one("tls1.3", client_auth="yes", resume="ticket"),
            "client_certificate",
            "client_finished",
        ),
        (one("tls1.3", "PSK"), "new_session_ticket", "wrapup"),
    ],
)
def test_a_step_is_named_for_a_message_that_is_sent(cell, step, message):
    assert message_of(step, cell) == message


def test_a_tree_for_each_variant_with_its_groups(mixed):
    table = rows("tree", mixed, "--optimize-for", "client")
    fair = [cell for cell in CELLS if not is_weaker(cell.group, cell.level)]
    assert len(fair) == len(CELLS) - 3
    assert {place(row): float(row["cost"]) for row in table} == {
        place_of(cell): total(cell) for cell in fair
    }
    assert [place(row) for row in table if row["rank"] != "1"] == [place_of(one("tls1.3"))]
    text = ask("tree", mixed).stdout
    assert "level normal, TLS 1.3, resumed by ticket: optimize for?" in text
    assert "1. ECDHE-ECDSA/x25519 123 k" in text
    assert "weaker than the level's group: secp224r1 at normal, x25519 at high" in text
    nodes = re.findall(r"^\t(\w+) \[label", ask("tree", mixed, "--format", "dot").stdout, re.M)
    assert len(nodes) == len(set(nodes)) > 100


@pytest.mark.parametrize(
    ("flags", "ranked"),
    [
        ([], [one("tls1.3", group="x25519"), one(), one("tls1.3")]),
        (["--level", "high"], [one(level="high"), one("tls1.3", level="high")]),
        (["--level", "own"], [one(level="own")]),
        (["--protocol", "dtls1.2"], [one("dtls1.2")]),
        (["--groups", "level"], [one(), one("tls1.3")]),
        (["--client-auth", "yes"], [one(client_auth="yes")]),
        (["--resume", "ticket"], [one(resume="ticket"), one("tls1.3", resume="ticket")]),
        (["--resume", "all", "--protocol", "tls1.2"], [one(resume="ticket"), one()]),
    ],
    ids=lambda value: " ".join(each for each in value if isinstance(each, str)),
)
def test_what_recommend_ranks(mixed, flags, ranked):
    table = rows("recommend", mixed, "--asymmetric-auth", *flags)
    assert [(place(row), int(row["cost"]), int(row["wire_bytes"])) for row in table] == [
        (
            place_of(cell),
            total(cell) + 2 * 64 * PER_BYTE[cell.protocol],
            2 * (700 + wire_bytes(cell.protocol, 64)),
        )
        for cell in ranked
    ]


def test_recommend_takes_what_the_folder_has(tmp_path):
    only = one("dtls1.2", resume="id", client_auth="yes")
    assert list(map(place, rows("recommend", mixed_results(tmp_path, [only])))) == [place_of(only)]


def test_a_weaker_group_never_wins(mixed):
    with pytest.raises(LimitError, match="x25519 is weaker than level high's group"):
        ask("recommend", mixed, "--level", "high", "--groups", "x25519")
    strong = {
        level: {group for group in GROUPS if not is_weaker(group, level)}
        for level in ("high", "very-high")
    }
    assert strong["very-high"] == {"secp521r1", "brainpoolP512r1", "ffdhe8192"}
    assert strong["high"] - strong["very-high"] == {
        *("x448", "secp384r1", "brainpoolP384r1", "ffdhe4096", "ffdhe6144")
    }


def test_recommend_says_what_resuming_costs_and_gives(mixed):
    flags = ["recommend", mixed, "--verbose", "--protocol"]
    old, new = (prose(ask(*flags, protocol).stdout) for protocol in ("tls1.2", "tls1.3"))
    assert "the handshake costs 99.3% less, but agrees on no new key" in old  # 1 of 141
    assert re.search(r"TLS 1.2, with a client certificate .* 191,000 +35.46", old)
    assert "costs 70% less, as run with secp256r1" in new  # 43 of 143
    assert "no new key" not in new
    resumed = ask(*flags, "tls1.2", "--resume", "ticket").stdout
    assert "Beware: resumed TLS 1.2 gives no fresh forward secrecy" in resumed
    assert "a full handshake must come first, which costs 141 k" in resumed


def test_a_list_of_suites_does_not_vouch_for_a_psk(tmp_path):
    folder = mixed_results(tmp_path, [one("tls1.3", "ECDHE-PSK")])
    assert "the other side takes a PSK" in ask("recommend", folder, "--suites", "4865").stdout
    assert "Beware" not in ask("recommend", folder, "--suites", "ECDHE-PSK").stdout


def test_captions_state_the_conditions(mixed, tmp_path):
    stand_in = mixed_results(tmp_path, [one(level="own")], certificates={"stand_in": True})
    for command in ("table", "tree", "recommend"):
        assert "datagrams of at most 576 bytes" in prose(ask(command, mixed).stdout)
        assert "The chain is a surrogate" in prose(ask(command, stand_in).stdout)


def test_a_stand_in_chain_marks_the_rows_that_use_it(tmp_path):
    cells = [one(), one(level="own"), one(level="own", client_auth="yes")]
    client, server = (f"the {peer}'s chain is a stand-in" for peer in ("client", "server"))
    for flag, reasons in ((False, ["", "", client]), (True, ["", server, f"{server}; {client}"])):
        described = {"stand_in": flag, "client": {"stand_in": True}}
        folder = mixed_results(tmp_path / str(flag), cells, certificates=described)
        assert [row["reason"] for row in rows("table", folder, "--peer", "client")] == reasons
        assert "The client's chain is a surrogate" in ask("table", folder).stdout


def test_a_client_alone_against_a_server(connected):
    assert {(row["peer"], row["waiting_ns"]) for row in rows("table", connected)} == {
        ("client", "7000000")
    }
    assert "7 ms of waiting" in ask("explain", connected, "--suites", "4865").stdout
    assert "server:" not in ask("tree", connected).stdout
    assert rows("recommend", connected)[0]["group"] == "x25519"
    with pytest.raises(InputError, match="Only the client was measured"):
        ask("recommend", connected, "--optimize-for", "server")
    shown = set()
    for view in TableView:
        try:
            text = ask("table", connected, "--view", view.value).stdout
        except InputError:
            continue
        assert f"Against the server at {SERVER}" in text
        shown.add(view.value)
    assert shown == {"handshakes", "operations", "messages", "variants", "agreement", "groups"}


def test_the_newest_reference_answers_and_is_named(mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(reference, "ROOT", tmp_path)
    (tmp_path / REFERENCE.name).symlink_to(REFERENCE)
    chosen = ["table", "--suites", "168", "--format", "csv"]
    assert "results of mbedTLS 2.28; `tlscost run` makes" in ask(*chosen).stderr
    with pytest.raises(InputError, match=r"It has them for 2\.28\. Or measure your own"):
        ask(*chosen, "--library", "3.6")
    (tmp_path / "mbedtls-3.6").symlink_to(mixed)
    newest = ask("recommend")
    assert "reference results of mbedTLS 3.6;" in newest.stderr
    assert "mbedTLS 3.6.6" in newest.stdout
    assert ",2.28.3," in ask(*chosen, "--library", "2.28").stdout
    with pytest.raises(InputError, match=r"is of mbedTLS 3\.6, not '2\.28'"):
        ask("table", mixed, "--library", "2.28")


def test_the_suites_of_tls13_are_listed():
    listed = {row["suite_id"]: row for row in rows("suites", "--library", "3.6")}
    assert [listed[str(suite_id)]["security"] for suite_id in range(4865, 4870)] == [
        *["recommended"] * 3,
        *["acceptable"] * 2,
    ]
    assert (listed["4865"]["in_library"], listed["4865"]["forward_secrecy"]) == ("yes", "")
