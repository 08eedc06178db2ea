"""What `recommend` chooses, and what it says about it. Soundness is judged here by name alone."""

import re
from dataclasses import replace
from itertools import product

import pytest

from support import prose
from support.in_process import ask, rows
from support.mixed_results import mixed_results, one
from tlscost.analysis.predict.devices.profile_file import DeviceRequest, shipped_names
from tlscost.analysis.recommend.connections import competing
from tlscost.analysis.recommend.needs import Needs
from tlscost.analysis.recommend.recommendation import at_default_level, recommend
from tlscost.analysis.recommend.requirements import passing, requirements_of
from tlscost.analysis.report.answer import answer_for
from tlscost.errors import InputError
from tlscost.store.cell import CellFilter
from tlscost.tls.selection import Selection
from tlscost.workflows.recommend import open_for_needs

SOUND_CIPHER = re.compile(r"(WITH|^TLS)_(AES_\d+_(GCM|CCM)|CHACHA20_POLY1305)(_SHA\d+)?$")
GCM, CHACHA, AES_256, CCM_8 = 49195, 52393, 49196, 49326


def is_sound(suite, key_exchange, level):
    return bool(key_exchange.startswith("ECDHE") and SOUND_CIPHER.search(suite) and level != "low")


def said(*flags):
    return prose(ask("recommend", *flags).stdout)


def chosen(table):
    (row,) = (row for row in table if row["chosen"] == "yes")
    return row


@pytest.mark.parametrize("device", [None, *shipped_names()])
def test_every_combination_of_needs_gets_a_sound_choice(device):
    opened, whole = open_for_needs(Needs(), DeviceRequest(device), None, None, None, print)
    metric = whole.choose_metric(None)
    for client_auth, side in product(("no", "yes"), ("client", "server", "both")):
        needs = replace(opened, axes=CellFilter(client_auths=(client_auth,)), optimize_for=side)
        data = at_default_level(competing(whole, needs), metric, needs)
        free = recommend(data, metric, needs, None)
        # No switch changes a cost, so one costing serves all eight.
        for pfs, certificates, aead in product((False, True), repeat=3):
            asked = replace(needs, pfs=pfs, asymmetric_auth=certificates, aead=aead)
            fitting = passing(free.pool.connections, requirements_of(asked, free.pool.connections))
            answer = replace(free, needs=asked, listed=fitting)
            sound = [c for c in fitting if is_sound(c.suite.name, c.suite.key_exchange, c.level)]
            least = min(each.cost for each in sound if each.suite.has_certificate)
            assert answer.best.suite.has_certificate
            assert least <= answer.best.cost <= 1.01 * least
            assert next(iter(answer.settings.suites)) == answer.best.suite
            for suite in answer.settings.suites:
                assert is_sound(suite.name, suite.key_exchange, answer.best.level)


@pytest.mark.parametrize("library", ["2.28", "3.6"])
def test_rows_stay_ranked_by_cost_and_say_which_is_sound_and_chosen(library):
    table = rows("recommend", "--library", library, "--levels", "low,normal", "--allow-insecure")
    assert list(table[0])[-2:] == ["sound", "chosen"]
    assert [int(row["cost"]) for row in table] == sorted(int(row["cost"]) for row in table)
    for row in table:
        expected = is_sound(row["suite"], row["key_exchange"], row["level"])
        assert (row["sound"] == "yes") == (row["risks"] == "") == expected, row["suite"]
    assert chosen(table)["suite"] == "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"


def test_a_top_that_leaves_out_the_choice_says_so():
    result = ask("recommend", "--top", "2", "--format", "csv")
    assert len(result.stdout.splitlines()) == 3
    assert "--top leaves out the choice, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256" in result.stderr


@pytest.mark.parametrize(
    ("scales", "expected"),
    [
        ({AES_256: 1000, CHACHA: 1005, GCM: 1009, CCM_8: 900}, GCM),
        ({AES_256: 1000, CHACHA: 1009, GCM: 1011}, CHACHA),
        ({AES_256: 1000, CHACHA: 1011, GCM: 1011}, AES_256),
    ],
)
def test_within_one_percent_the_common_cipher_wins(tmp_path, scales, expected):
    cells = [one(suite_id=suite_id) for suite_id in scales]
    folder = mixed_results(tmp_path, cells, {"callgrind": lambda cell: scales[cell.suite_id]})
    assert chosen(rows("recommend", folder, "--bytes", "0"))["suite_id"] == str(expected)


def test_the_savings_of_a_psk_and_of_an_unsound_suite_are_given():
    table, text = rows("recommend"), said()
    psk = next(row for row in table if row["sound"] == "yes" and "PSK" in row["key_exchange"])
    for label, row in (("PSK", psk), ("Risky", table[0])):
        saving = 100 * (1 - int(row["cost"]) / int(chosen(table)["cost"]))
        assert re.search(f"(?m)^{label}: .*{row['key_exchange'][-3:]}.* {saving:.0f}% less", text)
    assert re.search("(?m)^Risky: .* no forward secrecy", text)
    assert "RSA key transport" in said("--asymmetric-auth")
    assert "PSK" not in said("--asymmetric-auth")
    # ECDHE-PSK with CBC is cheaper than the choice, but by its key and not by its cipher.
    assert not re.search("Risky: .*(PSK|CAMELLIA|ARIA)", said("--pfs"))


def test_a_psk_is_chosen_only_where_no_sound_certificate_fits():
    table = rows("recommend")
    certified = (r for r in table if r["sound"] == "yes" and "PSK" not in r["key_exchange"])
    least = min(int(row["heap_peak_bytes"]) for row in certified)
    assert "PSK" not in chosen(rows("recommend", "--max-heap", least))["key_exchange"]
    text = said("--max-heap", least - 1)
    assert text.startswith("Choice: TLS_ECDHE_PSK_WITH_CHACHA20")
    assert f"in the way of certificates: --max-heap {least - 1} (the least is {least:,}" in text
    assert "in the way" not in said("--key-exchanges", "ECDHE-PSK")


@pytest.mark.parametrize(
    ("flags", "caveats"),
    [
        (["--suites", "TLS_PSK_WITH_AES_128_CCM_8"], ["no forward secrecy", "a short tag"]),
        (["--suites", "AES128-SHA"], ["no forward secrecy", "RSA key transport", "CBC"]),
        (["--suites", "DHE-RSA-AES128-GCM-SHA256"], ["finite-field DH"]),
        (["--level", "low", "--suites", GCM], ["keys too small to ship"]),
    ],
)
def test_where_nothing_sound_fits_the_cheapest_comes_with_every_caveat(flags, caveats):
    flags = ["--library", "2.28", *flags]
    assert chosen(rows("recommend", *flags))["rank"] == "1"
    text = said(*flags)
    assert re.findall(r"(?m)^Beware: ([^:\n]+): ", text) == caveats
    assert f"in the way of a sound choice: {flags[2]}" in text
    assert "Risky" not in text


def certificate(key):
    return {"subject": key, "issuer": "ca", "key": key, "signature": "ECDSA", "bytes": 400}


@pytest.mark.parametrize(
    ("chain", "client", "group", "risks"),
    [
        (["secp256r1", "RSA-2048"], ["secp384r1"], "x25519", ""),
        (["secp256r1"], [], "secp224r1", "a group too small to ship"),
        (["secp256r1", "RSA-1024"], [], "x25519", "keys too small to ship"),
        (["secp256r1"], ["secp192r1"], "x25519", "keys too small to ship"),
        (["secp256k1"], [], "x25519", "secp256k1"),
        ([], [], "x25519", "keys of unknown size"),
    ],
)
def test_a_users_own_level_is_judged_by_its_keys_and_group(tmp_path, chain, client, group, risks):
    described = {
        "chain": list(map(certificate, chain)),
        "client": {"chain": list(map(certificate, client))},
    }
    cell = one(level="own", group=group, client_auth="yes")
    (row,) = rows("recommend", mixed_results(tmp_path, [cell], certificates=described))
    assert (row["risks"], row["sound"]) == (risks, "no" if risks else "yes")


def test_a_resumed_connection_is_judged_by_its_full_handshake():
    row = chosen(rows("recommend", "--resume", "ticket", "--protocol", "tls1.2"))
    assert (row["sound"], row["key_exchange"][:5]) == ("yes", "ECDHE")


def test_a_resumed_choice_has_room_for_the_full_handshake_before_it():
    def heap(resume, suite):
        flags = ["--protocol", "tls1.2", "--groups", "level", "--suites", suite]
        return int(rows("recommend", "--resume", resume, *flags)[0]["heap_peak_bytes"])

    rsa = 49199
    limit = heap("none", rsa) - 1
    assert max(heap("id", rsa), heap("none", GCM)) <= limit
    flags = ["--resume", "id", "--max-heap", limit, "--groups", "level", "--suites"]
    table = rows("recommend", *flags, f"{rsa},{GCM}")
    assert (len(table), chosen(table)["suite_id"]) == (2, str(GCM))
    assert f"comes first needs {limit + 1:,} bytes of heap" in said(*flags, rsa)


def test_a_reports_grid_names_none_without_room_for_its_full_handshake():
    axes = CellFilter(resumptions=("id",), groups=("level",))
    asked = Needs(axes=axes, accepted=Selection(named=frozenset({GCM})))
    needs, data = open_for_needs(asked, DeviceRequest(), None, None, None, print)

    def picks(max_heap_bytes):
        limited = replace(needs, max_heap_bytes=max_heap_bytes)
        return answer_for(data, "cest", limited).grid["Sound, with certificates"]

    client, server, _ = picks(None)
    assert max(client.heap_peak_bytes, server.first_heap_bytes) < client.first_heap_bytes
    assert [pick and pick.cell for pick in picks(client.first_heap_bytes - 1)] == [
        None,
        server.cell,
        None,
    ]


def test_both_keys_are_named_when_the_client_has_a_certificate(tmp_path):
    assert re.search(r"server key (\S+), client key \1", said("--client-auth", "yes"))
    assert "client key" not in said()
    described = {
        "chain": [certificate("secp384r1")],
        "client": {"chain": [certificate("RSA-3072")]},
    }
    folder = mixed_results(tmp_path, [one(level="own", client_auth="yes")], certificates=described)
    assert "server key secp384r1, client key RSA-3072" in said(folder)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--library 2.28 --pfs",
        "--suites RSA --level low --library 2.28",
        "--protocol dtls1.2 --resume ticket --client-auth yes --target cortex-m4",
        "--max-flash 85kB --max-heap 45kB --bytes 1MB",
        "--device esp32 --client-auth yes --optimize-for both --bytes 100kB --reply-bytes 1MB",
        *(f"--device {name}" for name in shipped_names()),
    ],
)
def test_the_answer_comes_first_and_fits_one_screen(flags):
    result = ask("recommend", *flags.split())
    lines = (result.stderr + result.stdout).splitlines()
    assert result.stdout.startswith("Choice: ")
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100


def test_verbose_has_the_rest():
    short, long = ask("recommend"), ask("recommend", "--verbose")
    assert long.stdout.startswith(short.stdout.split("\n\n")[0])
    for part in ("each other key exchange", "ciphersuites[]", "ties an external pre-shared key"):
        assert part in long.output
        assert part not in short.output
    assert len(re.findall(r"(?m)^TLS_", ask("recommend", "--top", "7").stdout)) == 7


def test_settings_are_no_table():
    with pytest.raises(InputError, match="Leave out one of --emit and --format"):
        ask("recommend", "--emit", "c", "--format", "csv")
