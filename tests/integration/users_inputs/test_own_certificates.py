"""`run --chain`: the user's certificates, measured."""

import json
from contextlib import suppress

import pytest
from cryptography.hazmat.primitives.asymmetric import padding

from support import ECDHE_ECDSA, RSA, ids
from support.in_process import ask, rows
from support.made_chains import SHA256, deep_chain, issue, p256, p384, rsa_key, save
from tlscost.errors import InputError
from tlscost.profiler.build import cache
from tlscost.profiler.credentials.certificate import der
from tlscost.profiler.credentials.generated import default_root
from tlscost.profiler.credentials.surrogate import _rsa_key

QUICK = ("--no-records", "--no-footprint")
COUNTED = ("--metric", "instructions")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return save(tmp_path_factory.mktemp("chain"), deep_chain())


@pytest.fixture(scope="module")
def real(programs, files, tmp_path_factory):
    out, (chain, key, ca) = tmp_path_factory.mktemp("real") / "out", files
    flags = ["--chain", chain, "--key", key, "--ca", ca, "--time-budget", 0, *QUICK]
    ask("run", "--out", out, "--suites", ids([ECDHE_ECDSA, RSA]), *flags)
    return out


@pytest.fixture(scope="module")
def own_keys(keys, tmp_path_factory):
    """Keeps each test run's stand-ins out of the user's cache."""
    folder = tmp_path_factory.mktemp("keys")
    (folder / "normal").symlink_to(keys / "normal")
    return folder


def certificates_of(folder):
    return json.loads((folder / "manifest.json").read_text())["certificates"]


def assert_the_parts_add_up(folder, *flags):
    listed = rows("table", folder, "--view", "certificates", *COUNTED, *flags)
    operations = rows("table", folder, "--view", "operations", "--peer", "client", *COUNTED, *flags)

    def spent(*prefixes):
        return sum(int(row["cost"]) for row in operations if row["operation"].startswith(prefixes))

    def total(column):
        return sum(int(row[column]) for row in listed)

    assert total("verify") == pytest.approx(spent("chain_"), rel=0.002)
    assert total("parse") == pytest.approx(spent("certificate_parse"), rel=0.1)
    assert total("total") == pytest.approx(spent("chain_", "certificate_"), rel=0.01)
    return listed


def test_each_certificate_is_costed_and_they_add_up(real):
    listed = assert_the_parts_add_up(real)
    assert [(row["subject"], row["key"], int(row["bytes"])) for row in listed] == [
        (name, "secp384r1", len(der(each.certificate)))
        for name, each in zip(
            ["<b>&'\"|", "Issuing CA", "Region CA", "Policy CA"], deep_chain(), strict=False
        )
    ]
    timed = rows("table", real, "--view", "certificates", "--metric", "cpu_ns")
    assert [int(row["verify"]) > 0 for row in timed] == [True] * 4
    assert "<b>" not in ask("table", real, "--view", "certificates", "--format", "markdown").stdout
    assert certificates_of(real)["stand_in"] is False


def test_a_suite_that_the_key_cannot_serve_is_unsupported(real):
    row = rows("table", real, "--suites", RSA)[0]
    assert (row["level"], row["status"]) == ("own", "unsupported")
    assert row["reason"] == "these certificates serve ECDHE-ECDSA, ECDH-ECDSA, and not RSA"


def test_the_private_key_is_neither_in_the_results_nor_left_in_the_cache(real, files):
    secret = deep_chain()[0].key.private_numbers().private_value.to_bytes(48, "big")
    forms = [secret, secret[::-1], secret.hex().encode(), files[1].read_bytes().splitlines()[2]]

    def holders(*places):
        for file in (file for place in places for file in place.rglob("*")):
            with suppress(OSError):  # a folder, or another run's scratch file that has just gone
                if any(form in file.read_bytes() for form in forms):
                    yield file

    assert list(holders(files[1].parent)) == [files[1]]
    assert not list(holders(real, cache.cache_root() / "work", default_root()))


@pytest.mark.slow
def test_a_stand_in_costs_what_the_real_chain_does(real, files, own_keys, tmp_path):
    command = ["run", "--out", tmp_path, "--chain", files[0], "--suites", ECDHE_ECDSA, *QUICK]
    command += ["--engines", "callgrind", "--credentials", own_keys]
    said = ask(*command).stderr
    assert "is a surrogate" in said and "assumed to have a key of secp384r1" in said
    described = certificates_of(tmp_path)
    assert described["stand_in"] is True and described["root"]["assumed"] is True
    assert described["chain"] == certificates_of(real)["chain"]
    copies = rows("table", tmp_path)
    assert len(copies) == 2
    for copy, true in zip(copies, rows("table", real, "--suites", ECDHE_ECDSA), strict=True):
        assert int(copy["total"]) == pytest.approx(int(true["total"]), rel=0.02)
        assert abs(int(copy["sent_bytes"]) - int(true["sent_bytes"])) <= 2  # one fresh signature
    assert "1 from an earlier run" in ask(*command).stderr


def test_flags_that_do_not_fit_together_are_refused(files, tmp_path):
    chain, key, ca = files
    board = ["--target", "esp32c3", "--port", tmp_path / "none"]
    for cause, flags in {
        "Pass --chain or --connect too": ["--ca", ca],
        "belong to a --client-chain": ["--chain", chain, "--client-key", key],
        "cross the serial line": ["--chain", chain, "--key", key, *board],
        "Pass --connect too": ["--chain", chain, "--request", ca],
        "is not for 'example.org'": ["--chain", chain, "--server-name", "example.org"],
    }.items():
        with pytest.raises(InputError, match=cause):
            ask("run", "--out", tmp_path / "out", *flags)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_an_emulated_core_costs_each_certificate_too(files, own_keys, tmp_path):
    flags = ["--chain", files[0], "--credentials", own_keys, "--target", "esp32c3", *QUICK]
    ask("run", "--out", tmp_path, "--suites", ECDHE_ECDSA, *flags)
    assert {row["origin"] for row in assert_the_parts_add_up(tmp_path)} == {"emulated"}


@pytest.mark.slow
@pytest.mark.parametrize("library", ["2.28", "3.6"])
def test_a_mixed_chain_with_its_root_and_a_clients_own(own_keys, tmp_path, library):
    root = issue("Root", rsa_key())
    middle = issue("Middle", p384(), root, padding=padding.PSS(padding.MGF1(SHA256), 32))
    leaf = issue("leaf", _rsa_key(2047, 3), middle, hosts=["broker.test"])
    chain, *_ = save(tmp_path, [leaf, middle, root, root])
    client, client_key, _ = save(tmp_path, [issue("device", p256(), hosts=["device"])], "client")
    out, protocols = tmp_path / "out", "tls1.2" + ",tls1.3" * (library == "3.6")
    flags = ["--chain", chain, "--client-chain", client, "--client-key", client_key, *QUICK]
    flags += ["--library", library, "--protocol", protocols, "--credentials", own_keys]
    suites = "49199" + ",4865" * (library == "3.6")
    ask("run", "--out", out, "--suites", suites, "--engines", "callgrind", *flags)
    assert {(row["status"], row["client_auth"]) for row in rows("table", out)} == {("ok", "yes")}
    listed = assert_the_parts_add_up(out, "--protocol", "tls1.2")
    assert [int(row["verify"]) > 0 for row in listed] == [True, True, False]
