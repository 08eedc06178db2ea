import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import FIXTURE, REFERENCE, prose, rows, tlscost
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.recommend.recommendation import recommend
from tlscost.errors import LimitError
from tlscost.store.cell import CellFilter
from tlscost.tls.selection import Selection, classic_suites
from tlscost.tls.suites import catalogue

CONTRACT = [
    *("rank", "library", "protocol", "resume", "suite_id", "suite", "key_exchange", "level"),
    *("group", "metric", "cost"),
]
WEAK = re.compile("NULL|RC4|DES|MD5")
CLASSIC = ("--library", "2.28")
IMPORTED = FIXTURE.with_name("format-1-imported")


@pytest.fixture(scope="module")
def reference():
    return Dataset.read(REFERENCE)


def ranking(data, accepted=None, **needs):
    needs["accepted"] = accepted and Selection(named=accepted)
    return recommend(data, "cest", Needs(**needs), None).for_programs.rows


def obstacle(*flags):
    result = tlscost("recommend", *CLASSIC, *flags, status=3)
    assert result.stdout == ""
    return result.stderr


def test_it_answers_without_a_folder(tmp_path):
    table = rows("recommend", *CLASSIC, "--pfs", "--optimize-for", "client", cwd=tmp_path)
    assert list(table[0])[: len(CONTRACT)] == CONTRACT
    assert [row["rank"] for row in table] == [str(rank) for rank in range(1, len(table) + 1)]
    assert (table[0]["key_exchange"], table[0]["level"]) == ("ECDHE-PSK", "normal")
    assert (table[0]["origin"], table[0]["handshake_origin"]) == ("predicted", "measured")
    assert all(row["reason"] for row in table)


@pytest.mark.parametrize(("side", "expected"), [("client", "ECDHE-RSA"), ("server", "ECDHE-ECDSA")])
def test_the_weak_side_decides(reference, side, expected):
    best = ranking(reference, pfs=True, asymmetric_auth=True, optimize_for=side)[0]
    assert best["key_exchange"] == expected


def test_a_connection_is_its_handshake_and_its_data(reference):
    cells = rows("table", REFERENCE, "--suites", "49195", "--levels", "normal")
    fits = rows("table", REFERENCE, "--view", "records", "--suites", "49195")
    needs = {"accepted": frozenset({49195}), "optimize_for": "both"}
    (bare,) = ranking(reference, payload_bytes=0, **needs)
    assert (bare["cost"], bare["origin"]) == (sum(int(row["total"]) for row in cells), "measured")
    assert bare["heap_peak_bytes"] == max(int(row["heap_peak_bytes"]) for row in cells)
    assert bare["wire_bytes"] == sum(int(row["sent_bytes"]) for row in cells)
    (busy,) = ranking(reference, payload_bytes=100_000, record_bytes=1000, **needs)
    each_peer = sum(100 * float(f["per_record"]) + 100_000 * float(f["per_byte"]) for f in fits)
    assert busy["cost"] - bare["cost"] == busy["data"] == pytest.approx(2 * each_peer, rel=0.02)
    assert busy["wire_bytes"] - bare["wire_bytes"] == 2 * (100_000 + 100 * 29)


def test_much_data_changes_the_choice(reference):
    assert "CHACHA20" not in ranking(reference, payload_bytes=0)[0]["suite"]
    assert "CHACHA20" in ranking(reference, payload_bytes=10**6)[0]["suite"]
    classic = reference.only(suites=classic_suites())
    classic = Dataset(REFERENCE, reference.manifest, classic.measurements, reference.records, {})
    answer = recommend(classic, "cest", Needs(payload_bytes=10**6), 1)
    with_chacha = recommend(reference, "cest", Needs(payload_bytes=10**6), 1).best
    saving = 100 * (1 - with_chacha.cost / answer.best.cost)
    assert f"would save about {saving:.0f}% of the connection" in answer.notes[-1]
    assert answer.notes[-1].startswith(with_chacha.suite.name)
    # Key transport has no such suite.
    needs = Needs(payload_bytes=10**6, axes=CellFilter(key_exchanges=("RSA",)))
    assert "CHACHA20" not in "".join(recommend(classic, "cest", needs, 1).notes)


@settings(max_examples=30)
@given(
    switches=st.fixed_dictionaries(
        dict.fromkeys(
            ("pfs", "asymmetric_auth", "aead", "no_deprecated", "allow_insecure"), st.booleans()
        )
    ),
    levels=st.sampled_from([(), ("low",), ("high", "very-high")]),
    heap=st.none() | st.integers(38_000, 50_000),
    wire=st.none() | st.integers(500, 3000),
    accepted=st.none()
    | st.frozensets(st.sampled_from(sorted(catalogue())), min_size=1, max_size=40),
)
def test_all_that_fits_is_listed_and_nothing_else(
    reference, switches, levels, heap, wire, accepted
):
    def fits(row):
        name = row["suite"]
        return all(
            [
                row["level"] in (levels or ["normal"]),
                not switches["pfs"] or "DHE" in name,
                not switches["asymmetric_auth"] or re.search("RSA|ECDSA", name),
                not switches["aead"] or re.search("GCM|CCM|POLY", name),
                not switches["no_deprecated"] or re.match("TLS_(ECDHE|PSK_WITH)", name),
                not WEAK.search(name)
                or (switches["allow_insecure"] and not switches["no_deprecated"]),
                heap is None or row["heap_peak_bytes"] <= heap,
                wire is None or row["wire_bytes"] <= wire,
                accepted is None or row["suite_id"] in accepted,
            ]
        )

    everything = ranking(reference, levels=levels or ("normal",), allow_insecure=True)
    expected = [(row["suite"], row["level"]) for row in everything if fits(row)]
    needs = {"levels": levels, "max_heap_bytes": heap, "max_wire_bytes": wire, "accepted": accepted}
    if not expected:
        with pytest.raises(LimitError, match="In the way"):
            ranking(reference, **needs, **switches)
        return
    listed = ranking(reference, **needs, **switches)
    assert [(row["suite"], row["level"]) for row in listed] == expected
    assert [row["cost"] for row in listed] == sorted(row["cost"] for row in listed)


def test_nothing_weak_is_shown_unless_asked_for(sweep):
    text = tlscost(
        "recommend", *CLASSIC, "--bytes", "10MB", "--levels", "all", "--pfs", "--top", "200"
    ).stdout
    assert not re.search(r"TLS_\w*(NULL|RC4|DES|MD5)|\blow\b", text)
    assert "--allow-insecure" in obstacle("--suites", "*RC4*")
    assert (
        "insecure"
        in rows("recommend", *CLASSIC, "--suites", "*RC4*", "--allow-insecure")[0]["warning"]
    )
    assert "--level low, whose keys are too small" in obstacle(sweep)
    assert "too small" in rows("recommend", sweep, "--level", "low", "--pfs")[0]["warning"]


def test_a_cbc_choice_names_its_condition_and_an_alternative():
    flags = ["--suites", "140,168", "--bytes", "100kB"]
    text = tlscost("recommend", *CLASSIC, *flags).stdout
    assert "declines encrypt-then-MAC" in text
    assert re.search(r"TLS_PSK_WITH_AES_128_GCM_SHA256 would cost \d+% more, and avoids", text)
    code = tlscost("recommend", *CLASSIC, *flags, "--emit", "c").stdout
    assert "AES_128_CBC_SHA, /* no forward secrecy; CBC */" in code
    assert [row["encrypt_then_mac"] for row in rows("recommend", *CLASSIC, *flags)] == ["yes", "no"]


def test_a_cipher_without_records_is_named(reference):
    records = {key: each for key, each in reference.records.items() if key[0] != "AES-128-CCM"}
    partial = Dataset(REFERENCE, reference.manifest, reference.measurements, records, {})
    whole = recommend(partial, "cest", Needs(), None)
    assert "for AES-128-CCM, so handshakes alone" in whole.pool.remarks[0]
    assert {row["data"] for row in whole.for_programs.rows} == {None}
    with pytest.raises(LimitError, match="AES-128-CCM, so those suites are left out"):
        ranking(partial, payload_bytes=9, accepted=frozenset({49316}))


def test_each_requirement_is_priced_with_the_others_kept(reference):
    needs = {"pfs": True, "asymmetric_auth": True, "aead": True, "levels": ("high",)}
    answer = recommend(reference, "cest", Needs(**needs), 5)
    freer = {
        "--level high": {"levels": ()},
        "--pfs": {"pfs": False},
        "--asymmetric-auth": {"asymmetric_auth": False},
        "--aead": {"aead": False},
    }
    prices = {row["requirement"]: row["adds"] for row in answer.comparisons[-1].rows}
    assert prices == {
        flag: answer.best.cost - recommend(reference, "cest", Needs(**needs | change), 5).best.cost
        for flag, change in freer.items()
    }
    assert [flag for flag, price in prices.items() if price] == ["--level high"]


def test_the_obstacle_is_named_with_the_nearest_miss():
    message = obstacle("--pfs", "--aead", "--max-heap", "20kB")
    assert "--pfs" not in message
    assert "tlscost tune" in message
    assert "tlscost tune" not in obstacle("--max-wire-bytes", "1")
    least = int(re.search(r"--max-heap 20000 \(the least is ([\d,]+)", message)[1].replace(",", ""))
    assert rows("recommend", *CLASSIC, "--pfs", "--aead", "--max-heap", least)
    assert "--max-heap" in obstacle("--pfs", "--aead", "--max-heap", least - 1)
    assert re.search(r"--pfs .*; or else --suites", obstacle("--pfs", "--suites", "RSA"))
    both = obstacle("--max-heap", "1", "--max-wire-bytes", "1")
    assert re.search(r"--max-heap 1 .* together with --max-wire-bytes 1", both)


def test_a_limit_that_decides_is_named_with_what_it_bars():
    flags = ["--pfs", "--asymmetric-auth", "--aead"]
    (free,) = (row for row in rows("recommend", *CLASSIC, *flags) if row["chosen"] == "yes")
    heap = int(free["heap_peak_bytes"])
    text = prose(tlscost("recommend", *CLASSIC, *flags, "--max-heap", heap - 1).stdout)
    assert re.search(f"decides it: {free['suite']} would cost .* less, .* {heap:,} bytes", text)
    assert "decides it" not in tlscost("recommend", *CLASSIC, *flags, "--max-heap", heap).stdout


def test_the_other_sides_suites_come_from_a_file(tmp_path):
    (tmp_path / "scan.txt").write_text("ciphers:\n  ECDHE-RSA-AES128-GCM-SHA256\n  AES128-SHA\n")
    table = rows("recommend", *CLASSIC, "--suites-file", tmp_path / "scan.txt", "--pfs")
    assert [row["suite_id"] for row in table] == ["49199"]


def test_imported_results_rank_handshakes_alone():
    result = tlscost("recommend", IMPORTED, "--format", "csv")
    assert "handshakes alone" in result.stderr
    assert "predicted" not in result.stdout
    assert "cost of records" in tlscost("recommend", IMPORTED, "--bytes", "9", status=2).stderr
    assert "imported files" in tlscost("recommend", IMPORTED, "--max-heap", "1M", status=2).stderr


@pytest.mark.parametrize(
    "flags",
    [["--bytes", "lots"], ["--max-heap", "-1"], ["--record-bytes", "0"], ["--level", "medium"]],
    ids=" ".join,
)
def test_bad_needs_are_refused(flags):
    assert flags[1] in tlscost("recommend", *CLASSIC, *flags, status=2).stderr
