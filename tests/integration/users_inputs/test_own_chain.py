"""Reading a user's certificates, and making their surrogate. Nothing is measured here."""

import json
import shutil
import subprocess
from contextlib import suppress
from datetime import datetime, timezone

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, padding
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, pkcs7
from hypothesis import given, settings
from hypothesis import strategies as st

from support import level_keys
from support.made_chains import SHA256, deep_chain, issue, p256, p384, rsa_key, save
from tlscost.cli.options import levels_beside_own
from tlscost.errors import InputError
from tlscost.profiler.credentials import certificate
from tlscost.profiler.credentials.certificate import der, describe, pem
from tlscost.profiler.credentials.chain import load_chain, valid_instant
from tlscost.profiler.credentials.files import read_certificates, read_key
from tlscost.profiler.credentials.generated import ensure_credentials
from tlscost.profiler.credentials.surrogate import _rsa_key, key_pem, surrogate_chain
from tlscost.profiler.progress import Progress
from tlscost.tls.levels import LEVELS

HOSTS = ["localhost"]


def certificates(chain):
    return [each.certificate for each in chain]


class Notes(Progress):
    def __init__(self):
        self.said = []
        self.note = self.said.append


def loaded(folder, content, trusted=(), key=None, notes=None):
    (folder / "chain").write_bytes(content if isinstance(content, bytes) else pem(content))
    if key:
        (folder / "key").write_bytes(key)
    return load_chain(folder / "chain", key and folder / "key", list(trusted), notes or Notes())


def as_c_string(sent):
    return "".join(f'"{line}\\r\\n" \\\n' for line in pem(sent).decode().splitlines()).encode()


def last_changed(change):
    """The earlier blocks are sound, so a reader that misses the last one still finds a chain."""
    return lambda sent: pem(sent[:-1]) + change(pem(sent[-1:]).decode())


def with_trust_settings(text):
    command = ["openssl", "x509", "-addtrust", "serverAuth", "-setalias", "ours"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


SAVED = {
    "trust-settings": last_changed(with_trust_settings),
    "other-label": last_changed(lambda text: text.replace("CERTIFICATE", "X509 CA").encode()),
    "dashes": last_changed(lambda text: text.replace("--", "\N{EN DASH}").encode()),
    "dashes-1252": last_changed(lambda text: text.replace("---", "\N{EM DASH}").encode("cp1252")),
    "no-dashes": last_changed(lambda text: text.replace("-", "").encode()),
    "appended-by-powershell": last_changed(lambda text: text.encode("utf-16")),
    "joined-der": lambda sent: b"".join(map(der, sent)) + b"\n",
    "windows": lambda sent: pem(sent).decode().replace("\n", "\r\n").encode("utf-16"),
    "bom": lambda sent: pem(sent).decode().encode("utf-8-sig"),
    "reversed": lambda sent: pem(sent[::-1]),
    "showcerts": lambda sent: b"CONNECTED\n---\n 0 s:CN = x\n" + pem([*sent, sent[0]]) + b"---\n",
    "stray": lambda sent: pem([issue("Other", p256()).certificate, *sent]),
    "pkcs7": lambda sent: pkcs7.serialize_certificates(sent, Encoding.PEM),
    "pkcs7-der": lambda sent: pkcs7.serialize_certificates(sent, Encoding.DER),
    "c": as_c_string,
    "json": lambda sent: json.dumps({"certificatePem": pem(sent).decode()}).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_chain_reads_the_same_however_it_was_saved(tmp_path, form):
    *sent, root = certificates(deep_chain())
    chain = loaded(tmp_path, SAVED[form](sent), [issue("Root", p256()).certificate, root])
    assert (chain.sent, chain.root, chain.verified) == (sent, root, 4)


@pytest.mark.parametrize("encoding", [Encoding.PEM, Encoding.DER])
@pytest.mark.parametrize("form", [PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL])
def test_a_key_is_read_in_every_plain_form(tmp_path, encoding, form):
    own = issue("alone", p256(), hosts=HOSTS)
    key = own.key.private_bytes(encoding, form, serialization.NoEncryption())
    chain = loaded(tmp_path, der(own.certificate), key=key)
    assert key_pem(chain.key) == key_pem(own.key)
    assert (chain.root, chain.verified) == (own.certificate, 0)


def test_what_a_file_holds_beside_the_chain_is_named(tmp_path):
    leaf, *issuers, _ = certificates(deep_chain())
    key, chain, notes = key_pem(deep_chain()[0].key), tmp_path / "chain", Notes()
    loaded(tmp_path, [leaf, *issuers], key=key, notes=notes)
    loaded(tmp_path, as_c_string([leaf, *issuers]), notes=notes)
    assert notes.said == []

    loaded(
        tmp_path, b"\nOur broker\n" + key + pem([leaf, leaf]), key=pem([leaf]) + key, notes=notes
    )
    assert notes.said == [
        f"Left out of {chain}: text outside the PEM blocks, from line 2; the PRIVATE KEY at line 3;"
        " certificate 2, which repeats certificate 1.",
        f"Left out of {tmp_path / 'key'}: the CERTIFICATE at line 1.",
    ]
    notes.said.clear()
    chain.write_bytes(pem([leaf]) + key)
    assert load_chain(chain, chain, [], notes).key and notes.said == []


def test_a_certificate_that_cannot_be_taken_is_an_error_with_its_place(tmp_path):
    leaf, issuer, *_ = certificates(deep_chain())
    first, line = pem([leaf]), pem([leaf]).count(b"\n") + 1
    bare = b"".join(pem([issuer]).splitlines(keepends=True)[1:-1])
    for content, cause in {
        first + bare: f"line {line} of .* has no BEGIN line",
        first + der(issuer): f"line {line} of .* is in DER",
        der(leaf) + pem([issuer]): f"follows byte {len(der(leaf))} of",
        der(leaf) + der(issuer)[:-1]: f"follows byte {len(der(leaf))} of",
    }.items():
        with pytest.raises(InputError, match=cause):
            loaded(tmp_path, content)


@settings(max_examples=200)
@given(st.integers(0, 10_000), st.integers(0, 40), st.text("-\N{EM DASH} \n=A#", max_size=6))
def test_no_edit_of_a_file_loses_a_certificate_in_silence(tmp_path_factory, place, cut, noise):
    file, notes = tmp_path_factory.getbasetemp() / "edited.pem", Notes()
    text = pem(certificates(deep_chain()[:2])).decode()
    place %= len(text)
    file.write_bytes((text[:place] + noise + text[place + cut :]).encode())
    with suppress(InputError):
        assert len(read_certificates(file, notes)) == 2 or notes.said


def test_a_root_that_is_cross_signed_with_sha1_is_trusted_as_it_is_sent(tmp_path):
    old, new = issue("Old", rsa_key()), issue("New", p256())
    old_file, old_key, _ = save(tmp_path, [old], "old")
    command = ["openssl", "x509", "-in", save(tmp_path, [new], "new")[0], "-sha1", "-days", "900"]
    signed = subprocess.check_output([*command, "-CA", old_file, "-CAkey", old_key])
    cross = x509.load_pem_x509_certificate(signed)
    leaf, notes = issue("leaf", p256(), new, hosts=HOSTS).certificate, Notes()
    for sent in ([leaf, cross, old.certificate], [leaf, cross]):
        chain = loaded(tmp_path, sent, notes=notes)
        assert (chain.sent, chain.root, chain.verified) == (sent, cross, 1)
    assert "Trusting 'New' as the root. It is cross-signed with SHA1" in notes.said[0]
    assert list(map(describe, surrogate_chain(chain, tmp_path).sent)) == list(map(describe, sent))
    with pytest.raises(InputError, match=r"'New' is signed with SHA1.* Trust it as the CA"):
        loaded(tmp_path, sent, [old.certificate])


def test_only_their_owner_can_read_generated_keys_old_or_new(tmp_path):
    surrogate_chain(loaded(tmp_path, certificates(deep_chain()[:1])), tmp_path)
    (leaf,) = tmp_path.glob("stand-ins/*/leaf.key")
    assert leaf.stat().st_mode & 0o777 == 0o600
    shutil.copytree(level_keys("low")["low"].folder, tmp_path / "low")
    keys = [leaf, tmp_path / "low/psk.hex", *tmp_path.glob("low/*.key")]
    for file in keys:
        file.chmod(0o644)
    ensure_credentials(tmp_path, [LEVELS["low"]], 1, Progress())
    assert [file.stat().st_mode & 0o777 for file in keys] == [0o600] * 6


def test_verification_ends_at_the_first_trusted_issuer(tmp_path):
    whole = certificates(deep_chain())
    with_root, early = loaded(tmp_path, whole), loaded(tmp_path, whole, [whole[2]])
    assert (with_root.sent, with_root.root, with_root.verified) == (whole, whole[4], 4)
    assert (early.sent, early.root, early.verified) == (whole, whole[2], 2)


def test_unusable_files_are_refused_with_their_cause(tmp_path):
    root = issue("Root", p256())
    good = issue("good", p256(), root, hosts=HOSTS)
    text = pem([good.certificate])

    def refused(cause, content, trusted=(), key=None):
        content = certificates(content) if isinstance(content, list) else content
        with pytest.raises(InputError, match=cause):
            loaded(tmp_path, content, certificates(trusted), key)

    refused("holds no certificate", key_pem(good.key))
    refused("cut short", text + text[:200])
    refused(r"the CERTIFICATE at line \d\d? of .* is damaged", text + text[:100] + text[165:])
    refused("is not that of 'good'", text, key=key_pem(p256()))
    refused("no usable private key", text, key=text)
    for form in (PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL):
        locked = serialization.BestAvailableEncryption(b"secret")
        refused("is encrypted", text, key=good.key.private_bytes(Encoding.PEM, form, locked))
    refused("does not verify: 'good' was signed by 'Root'", text, [issue("Root", p256())])
    refused("does not verify with 'Root'", [good, issue("Root", p256())])
    refused("more than one leaf", [good, issue("second", p256(), root, hosts=HOSTS)])
    refused("not marked as a CA", [issue("below", p256(), good, hosts=HOSTS), good], [root])
    refused("at most 9", [issue(f"Root {n}", p256()) for n in range(10)])
    edwards = ed25519.Ed25519PrivateKey.generate()
    refused("(?i)key of type ed25519", [issue("ed", edwards, root, hosts=HOSTS)])
    by_edwards = issue("ed", p256(), issue("Ed", edwards, digest=None), hosts=HOSTS, digest=None)
    refused("(?i)signed with ed25519", [by_edwards])
    limits = x509.NameConstraints([x509.DNSName("example.com")], None)
    refused("critical extension nameConstraints", [issue("CA", p256(), root, more=[limits])])


@settings(max_examples=150)
@given(st.integers(0, 10_000), st.binary(max_size=3), st.integers(0, 3))
def test_damaged_bytes_give_a_result_or_an_input_error(tmp_path_factory, place, noise, cut):
    folder = tmp_path_factory.getbasetemp()
    whole = der(deep_chain()[0].certificate)
    place %= len(whole)
    damaged = whole[:place] + noise + whole[place + cut :]
    try:
        chain = loaded(folder, damaged, [deep_chain()[1].certificate])
    except InputError:
        with pytest.raises(InputError):
            read_key(folder / "chain", Progress())
    else:
        assert chain.leaf.tbs_certificate_bytes in whole


def test_the_clock_and_the_name_suit_an_expired_wildcard(tmp_path):
    chain = loaded(tmp_path, certificates(deep_chain()))
    assert datetime.fromtimestamp(valid_instant(chain), timezone.utc).year == 2015
    assert certificate.server_name(chain.leaf, None) == "www.example.com"
    assert certificate.server_name(chain.leaf, "IoT.example.com") == "IoT.example.com"
    with pytest.raises(InputError, match=r"holds: \*\.example\.com"):
        certificate.server_name(chain.leaf, "a.b.example.com")
    late = issue("late", p256(), deep_chain()[1], hosts=HOSTS, years=(2030, 2031))
    with pytest.raises(InputError, match="never verified together"):
        valid_instant(loaded(tmp_path, [late.certificate], [deep_chain()[1].certificate]))


def test_key_usage_decides_the_key_exchanges():
    signs_only = x509.KeyUsage(True, *[False] * 8)
    key = rsa_key()
    served = [
        certificate.key_exchanges(each.certificate)
        for each in (
            issue("any", key, hosts=HOSTS),
            issue("signs", key, hosts=HOSTS, more=[signs_only]),
            issue("curve", p256(), issue("Root", key), hosts=HOSTS),
        )
    ]
    assert served == [
        ["ECDHE-RSA", "DHE-RSA", "RSA", "RSA-PSK"],
        ["ECDHE-RSA", "DHE-RSA"],
        ["ECDHE-ECDSA", "ECDH-RSA"],
    ]


def mixed_chain():
    root = issue("Root", _rsa_key(1537, 17))
    pss = padding.PSS(padding.MGF1(SHA256), 32)
    upper = issue("Upper", p384(), root, padding=pss)
    lower = issue("Lower", rsa_key(1024, 3), upper)
    return [issue("leaf", p256(), lower, hosts=HOSTS), lower, upper, root]


@pytest.mark.parametrize("has_root", [True, False])
@pytest.mark.parametrize("make", [deep_chain, mixed_chain])
def test_a_stand_in_has_the_shape_of_the_chain_and_none_of_its_keys(tmp_path, make, has_root):
    *sent, root = certificates(make())
    real = loaded(tmp_path, sent, [root] * has_root)
    copy = surrogate_chain(real, tmp_path / "keys")
    for old, new in zip(real.path, copy.path, strict=False):
        assert describe(new) == describe(old)
        assert list(new.extensions) == list(old.extensions)
        assert new.public_key() != old.public_key()
    assert copy.key.public_key() == copy.leaf.public_key()
    assert abs(copy.root.public_key().key_size - root.public_key().key_size) < 8

    (folder,) = (tmp_path / "keys/stand-ins").glob("[!.]*")
    command = ["openssl", "verify", "-no_check_time", "-auth_level", "0", "-CAfile", "root.crt"]
    subprocess.run([*command, "-untrusted", "chain.crt", "chain.crt"], cwd=folder, check=True)
    assert sum(file.read_bytes().count(b"BEGIN PRIVATE") for file in folder.iterdir()) == 1
    assert surrogate_chain(real, tmp_path / "keys").sent == copy.sent


def test_a_bundle_may_hold_a_certificate_that_cannot_be_read(tmp_path):
    *_, ca = save(tmp_path, deep_chain())
    text = ca.read_bytes()
    ca.write_bytes(text[:100] + text[165:] + text)
    notes = Notes()
    assert read_certificates(ca, notes, is_bundle=True) == [deep_chain()[-1].certificate]
    assert notes.said == [f"Left out of {ca}: the CERTIFICATE at line 1, which is damaged."]


def test_a_run_takes_the_level_own_only_with_certificates():
    assert levels_beside_own(["own"], has_own=True) is None
    assert levels_beside_own(["low, Own", "high"], has_own=True) == ["low", "high"]
    with pytest.raises(InputError, match="Pass --chain"):
        levels_beside_own(["own"], has_own=False)
