"""What release 0.1.0 stored opens whole, and is never harmed. See fixtures/release/README.md."""

import hashlib
import json
import secrets
import shutil
import subprocess
from datetime import datetime, timezone

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import NameOID

import tlscost as api
from support import ROOT, rows, tlscost

FIXTURES = ROOT / "tests/fixtures"
RELEASE = FIXTURES / "release"
FOLDERS = sorted(
    str(file.parent.relative_to(FIXTURES))
    for pattern in ("format-1*/manifest.json", "release/**/manifest.json")
    for file in FIXTURES.glob(pattern)
)
QUICK = ("--suites", 168, "--no-records")
# Keys are made anew on each machine. These take none of the fixtures', which are of level `low`.
RUNS = {
    "host": ("run", *QUICK, "--levels", "normal", "--engines", "callgrind"),
    "smallest-heap": ("run", *QUICK, "--levels", "normal", "--target", "esp32c3", "--no-footprint"),
    "primitives-host": (
        "primitives",
        "--operations",
        "sha256",
        "--sizes",
        16,
        "--engines",
        "callgrind",
    ),
}
TUNE = ("tune", "--suites", 168, "--bytes", 200, "--options", "SHA256_SMALLER")


def stored(folder, name):
    file = folder / f"{name}.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_no_kind_of_folder_is_missing():
    assert len(FOLDERS) == 24


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_opens_whole(name):
    folder = FIXTURES / name
    results, manifest = api.load(folder), json.loads((folder / "manifest.json").read_text())
    assert_holds(results.manifest, manifest)
    if manifest.get("contents") == "primitives":
        assert_primitives_appear(results, stored(folder, "primitives"))
    else:
        assert_handshakes_appear(results, stored(folder, "measurements"))
        records, footprints = stored(folder, "records"), stored(folder, "footprints")
        assert len(set(results.records["cipher"])) == len({e["cell"]["suite_id"] for e in records})
        assert results.footprints.empty == (not footprints)


def assert_holds(today, released):
    if isinstance(released, dict):
        assert today.keys() >= released.keys()
        for key, value in released.items():
            assert_holds(today[key], value)
    else:
        assert today == released


def assert_primitives_appear(results, lines):
    frame = results.primitives
    shown = set(zip(frame["operation"], frame["size_bytes"].fillna(0), strict=True))
    assert shown == {(each["operation"], each["size_bytes"] or 0) for each in lines} != set()


def assert_handshakes_appear(results, lines):
    """Each cell is there with its status, and each peer with its count."""
    axes = ("suite_id", "level", "protocol", "resume")
    shown = results.handshakes.fillna({"total": 0}).to_dict("records")
    assert lines
    for line in lines:
        own = [row for row in shown if all(row[axis] == line["cell"][axis] for axis in axes)]
        assert line["status"] in {row["status"] for row in own}
        metric = "cpu_ns" if line["engine"] in ("papi", "board") else "instructions"
        counted = {row["peer"] for row in own if row["metric"] == metric and row["total"] > 0}
        assert counted >= line.get("peers", {}).keys()


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    """Today's run of each kind in RUNS, under the name of the release's."""
    folder = tmp_path_factory.mktemp("new")
    for name, command in RUNS.items():
        tlscost(*command, "--out", folder / name)
    return folder


@pytest.mark.slow
def test_a_new_folder_has_the_files_that_the_releases_had(new):
    for name in RUNS:
        assert {file.name for file in (new / name).iterdir()} >= {
            file.name for file in (RELEASE / name).iterdir()
        }
    raw = [{file.name for file in f.glob("host/raw/*/*")} for f in (new, RELEASE)]
    assert raw[0] == raw[1] != set()


def with_another_harness(name, todays_run, tmp_path):
    """A copy of the release's folder. Were today's harness the release's, its hash is changed."""
    copy = shutil.copytree(RELEASE / name, tmp_path / name)
    today = api.load(todays_run).manifest["build"]["harness_sha256"]
    for file in copy.rglob("*.json"):
        file.write_text(file.read_text().replace(today, "0" * len(today)))
    return copy


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "command", "todays_run"),
    [*((name, command, name) for name, command in RUNS.items()), ("tune", TUNE, "smallest-heap")],
    ids=[*RUNS, "tune"],
)
def test_adding_with_another_harness_is_refused(name, command, todays_run, new, tmp_path):
    copy = with_another_harness(name, new / todays_run, tmp_path)
    before = contents(copy)
    refusal = tlscost(*command, "--out", copy, status=2).stderr.replace(str(tmp_path), "")
    assert "harness" in refusal and "--out" in refusal
    assert contents(copy) == before


def test_a_tune_folder_of_a_newer_tlscost_is_called_that(tmp_path):
    copy = shutil.copytree(RELEASE / "tune", tmp_path / "tune")
    settings = json.loads((copy / "tuning.json").read_text())
    (copy / "tuning.json").write_text(json.dumps(settings | {"alpn": "mqtt"}))
    before = contents(copy)
    assert "from a newer tlscost" in tlscost(*TUNE, "--out", copy, status=2).stderr
    assert contents(copy) == before


@pytest.mark.slow
def test_merging_with_another_harness_is_refused(new, tmp_path):
    copy = with_another_harness("host", new / "host", tmp_path)
    before = contents(copy)
    refusal = tlscost("merge", copy, new / "host", "--out", tmp_path / "both", status=2).stderr
    assert "harness" in refusal.replace(str(tmp_path), "")
    assert contents(copy) == before


@pytest.mark.parametrize("name", ["host", "chain", "connect", "config", "link", "loaded", "board"])
def test_a_merge_keeps_all_that_a_folder_holds(name, tmp_path):
    tlscost("merge", RELEASE / name, "--out", tmp_path)
    assert rows("table", tmp_path) == rows("table", RELEASE / name) != []
    written, released = (
        json.loads((f / "manifest.json").read_text()) for f in (tmp_path, RELEASE / name)
    )
    assert written == released


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("host", ("--engines", "callgrind")),
        ("smallest-heap", ("--target", "esp32c3", "--no-footprint")),
    ],
)
def test_compare_reads_a_released_folder_beside_a_new_one(name, flags, tmp_path):
    tlscost("run", "--out", tmp_path, *QUICK, "--levels", "low", *flags)
    table = rows("compare", RELEASE / name, tmp_path, "--suites", 168, "--metric", "instructions")
    cells = [row for row in table if row["section"] == "cell"]
    assert [(row["peer"], row["old_status"], row["new_status"]) for row in cells] == [
        ("client", "ok", "ok"),
        ("server", "ok", "ok"),
    ]
    for row in cells:
        # Another compiler may have built today's.
        assert int(row["new"]) == pytest.approx(int(row["old"]), rel=0.25)
    assert "the harnesses differ" in tlscost("compare", RELEASE / name, tmp_path).stdout
    assert "harnesses" not in tlscost("compare", tmp_path, tmp_path).stdout


@pytest.mark.slow
def test_compare_reads_released_primitives_beside_new_ones(new):
    table = rows(
        "compare",
        RELEASE / "primitives-host",
        new / "primitives-host",
        "--operations",
        "sha256",
        "--sizes",
        "16",
    )
    (row,) = (row for row in table if row["section"] == "primitive")
    assert (row["old_status"], row["new_status"]) == ("ok", "ok")
    assert int(row["new"]) == pytest.approx(int(row["old"]), rel=0.25)


def test_a_serial_log_gives_the_folder_that_it_gave(tmp_path):
    tlscost("import", RELEASE / "serial.log", "--real-board", "--out", tmp_path)
    for view in ("handshakes", "operations", "record-sizes"):
        today, released = (rows("table", f, "--view", view) for f in (tmp_path, RELEASE / "board"))
        assert today == released != []
    assert_holds(
        api.load(tmp_path).manifest["build"], api.load(RELEASE / "board").manifest["build"]
    )


def test_raw_profiles_give_the_folder_that_they_gave(tmp_path):
    flags = ("--level", "low", "--library-version", "2.28.3", "--out", tmp_path)
    tlscost("import", RELEASE / "host/raw/low", *flags)
    today, released = (
        rows("table", folder, "--view", "operations") for folder in (tmp_path, RELEASE / "imported")
    )
    assert today == released != []


@pytest.mark.slow
def test_a_tuned_header_builds_what_the_release_measured(tmp_path):
    flags = ("--target", "esp32c3", "--levels", "normal", "--bytes", 200, "--no-footprint")
    tlscost("run", "--out", tmp_path, "--config", RELEASE / "tune/mbedtls_config.h", *QUICK, *flags)
    (today,), (released,) = (
        rows("table", folder, "--peer", "client") for folder in (tmp_path, RELEASE / "tune/winner")
    )
    assert int(today["total"]) == pytest.approx(int(released["total"]), rel=0.05)
    assert today["sent_bytes"] == released["sent_bytes"]


# A level's folder under --credentials has these certificates: their key, issuer and name.
CERTIFICATES = {
    "ca-rsa": ("ca-rsa", None, "tlscost ca-rsa"),
    "ca-ec": ("ca-ec", None, "tlscost ca-ec"),
    "server-rsa": ("server-rsa", "ca-rsa", "localhost"),
    "server-ec": ("server-ec", "ca-ec", "localhost"),
    "server-ec-by-rsa": ("server-ec", "ca-rsa", "localhost"),
    "client-rsa": ("client-rsa", "ca-rsa", "tlscost client-rsa"),
    "client-ec": ("client-ec", "ca-ec", "tlscost client-ec"),
}
KEY_MAKERS = {
    "rsa": lambda: rsa.generate_private_key(65537, 2048),
    "ec": lambda: ec.generate_private_key(ec.SECP256R1()),
}
VALID = [datetime(year, 1, 1, tzinfo=timezone.utc) for year in (2020, 2049)]


def lay_out_keys(folder, padding):
    """Level `normal` as the release made it, but that each leaf is `padding` bytes longer."""
    folder.mkdir(parents=True)
    keys = {
        f"{owner}-{kind}": make() for owner in ("ca", "server") for kind, make in KEY_MAKERS.items()
    }
    for kind in KEY_MAKERS:
        keys[f"client-{kind}"] = keys[f"server-{kind}"]
        pem = keys[f"server-{kind}"].private_bytes(
            Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
        )
        for peer in ("client", "server"):
            (folder / f"{peer}-{kind}.key").write_bytes(pem)
    for name, (key, issuer, _) in CERTIFICATES.items():
        builder = x509.CertificateBuilder(
            subject_of(issuer or name), subject_of(name), keys[key].public_key(), 1, *VALID
        ).add_extension(x509.BasicConstraints(not issuer, None), not issuer)
        if name.startswith("server"):
            names = [x509.DNSName("localhost"), x509.DNSName("x" * padding)]
            builder = builder.add_extension(x509.SubjectAlternativeName(names), False)
        certificate = builder.sign(keys[issuer or name], hashes.SHA256())
        (folder / f"{name}.crt").write_bytes(certificate.public_bytes(Encoding.PEM))
    for kind in KEY_MAKERS:
        shutil.copy(folder / f"ca-{kind}.crt", folder / f"client-{kind}-ca.crt")
    group = ["-algorithm", "DH", "-pkeyopt", "group:ffdhe2048", "-out", folder / "dh.pem"]
    subprocess.run(["openssl", "genpkey", "-genparam", *group], check=True)
    (folder / "psk.hex").write_text(f"{secrets.token_hex(32)}\n")
    (folder / "level.txt").write_text("secp256r1 2048\n")


def subject_of(name):
    parts = {NameOID.ORGANIZATION_NAME: "tlscost", NameOID.COMMON_NAME: CERTIFICATES[name][2]}
    return x509.Name([x509.NameAttribute(*part) for part in parts.items()])


@pytest.mark.parametrize(
    "where",
    [
        pytest.param(("--engines", "callgrind"), marks=pytest.mark.slow),
        ("--target", "esp32c3", "--no-footprint"),
    ],
    ids=["host", "esp32c3"],
)
def test_a_credentials_folder_is_used_as_it_is(where, tmp_path):
    keys, out = tmp_path / "keys", tmp_path / "out"
    lay_out_keys(keys / "normal", padding=1000)
    before = contents(keys)
    # PSK, RSA, DHE-PSK, ECDHE-ECDSA and ECDH-RSA: between them they read every file.
    cells = ("--suites", "168,156,170,49195,49201", "--levels", "normal", "--client-auth", "both")
    tlscost("run", "--out", out, "--credentials", keys, *cells, "--no-records", *where)
    assert contents(keys) == before

    servers = [row for row in rows("table", out, "--peer", "server") if row["status"] == "ok"]
    assert len(servers) == 8
    # Only this folder's certificates are so long.
    shown = {"RSA": "server-rsa", "ECDHE-ECDSA": "server-ec", "ECDH-RSA": "server-ec-by-rsa"}
    for row in (row for row in servers if row["key_exchange"] in shown):
        pem = (keys / "normal" / f"{shown[row['key_exchange']]}.crt").read_bytes()
        size = len(x509.load_pem_x509_certificate(pem).public_bytes(Encoding.DER))
        assert size < int(row["sent_bytes"]) < size + 600

    # A folder that the release measured with these keys must still know them.
    digest = hashlib.sha256()
    for file in sorted((keys / "normal").iterdir()):
        for part in (file.name.encode(), file.read_bytes()):
            digest.update(len(part).to_bytes(8, "big") + part)
    assert api.load(out).manifest["credentials"] == {"normal": digest.hexdigest()}
