"""The host against a device: on made-up costs with known answers, and on the reference runs."""

import gzip
import json
import shutil

import pytest

import tlscost as api
from support import REFERENCE, REFERENCE_CORES, ROOT, made_up_results, rows, tlscost
from tlscost.metrics import COMPONENTS
from tlscost.store.reference import reference_folder
from tlscost.targets import TARGETS
from tlscost.tls.suites import KEY_EXCHANGES

C3 = reference_folder(TARGETS["esp32c3"])
ON_HOST = {"PSK": 10, "ECDHE-RSA": 1000, "ECDHE-ECDSA": 2000, "DHE-RSA": 4000}


def pair(folder, on_device):
    """Only the client differs between the key exchanges."""
    return [
        made_up_results(
            folder / engine,
            {
                (engine, name, "normal"): {"client": {"prf": cost}, "server": {"prf": 10 * scale}}
                for name, cost in costs.items()
            },
        )
        for engine, costs, scale in (("callgrind", ON_HOST, 1), ("qemu", on_device, 3))
    ]


def section(name, *arguments):
    return [row for row in rows("crosscheck", *arguments) if row["section"] == name]


def test_proportional_costs_agree(tmp_path):
    folders = pair(tmp_path, {name: 3 * cost for name, cost in ON_HOST.items()})
    assert section("leaf", *folders) == []
    fit = section("fit", *folders)[0]
    assert (fit["over"], fit["points"]) == ("key_exchange", "8")
    assert (fit["host_origin"], fit["device_origin"]) == ("measured", "emulated")
    assert float(fit["scale"]) == pytest.approx(3)
    assert float(fit["rank_correlation"]) == pytest.approx(1)
    assert float(fit["worst_error_percent"]) == pytest.approx(0, abs=1e-9)
    assert "changes in 0 of 3 decisions" in tlscost("crosscheck", *folders).stdout


@pytest.mark.parametrize(
    ("changes", "change", "choice", "extra_percent"),
    [
        ({"ECDHE-RSA": 9000}, "choice", "ECDHE-ECDSA", 50),
        ({"DHE-RSA": 4000}, "order", "ECDHE-RSA", 0),
        ({"ECDHE-ECDSA": 3100}, "choice", "ECDHE-RSA = ECDHE-ECDSA", 0),
    ],
)
def test_a_leaf_that_changes(tmp_path, changes, change, choice, extra_percent):
    folders = pair(tmp_path, {**{name: 3 * cost for name, cost in ON_HOST.items()}, **changes})
    client, both = section("leaf", *folders)
    assert (client["optimize_for"], both["optimize_for"]) == ("client", "both")
    assert (client["asymmetric_auth"], client["forward_secrecy"]) == ("yes", "yes")
    assert (client["change"], client["host_choice"]) == (change, "ECDHE-RSA")
    assert client["device_choice"] == choice
    assert float(client["extra_percent"]) == pytest.approx(extra_percent)
    worst = section("key_exchange", *folders)[0]
    assert (worst["key_exchange"], worst["peer"]) == (*changes, "client")


def test_cells_that_one_side_lacks_are_left_out(tmp_path):
    folders = pair(tmp_path, {"ECDHE-ECDSA": 6000, "DHE-RSA": 12000, "RSA": 1})
    assert section("leaf", *folders) == []
    assert {row["key_exchange"] for row in section("key_exchange", *folders)} == {
        "ECDHE-ECDSA",
        "DHE-RSA",
    }
    apart = pair(tmp_path / "apart", {"RSA": 1})
    assert "share no configuration" in tlscost("crosscheck", *apart, status=2).stderr


@pytest.mark.slow
def test_the_leaves_are_those_in_which_tree_differs():
    def trees(folder):
        leaves = {}
        for row in rows("tree", folder, "--levels", "low,normal"):
            path = tuple(row[name] for name in list(row)[:4])
            leaves.setdefault(path, set()).add((row["rank"], row["key_exchange"]))
        return leaves

    host, device = trees(REFERENCE), trees(C3)
    listed = section("leaf", REFERENCE, C3, "--levels", "low,normal")
    assert listed
    assert {tuple(list(row.values())[1:5]) for row in listed} == {
        path for path in host if host[path] != device[path]
    }
    assert (
        rows("crosscheck", "--library", "2.28")
        == rows("crosscheck", C3)
        == rows("crosscheck", REFERENCE, C3)
    )


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda m: m["library"].update(version="3.6.6"), "2.28.3 against mbedTLS 3.6.6"),
        (lambda m: m["library"].update(source_sha256="0"), "from other sources"),
        (lambda m: m["build"].update(flags=["-Os"]), "-O2 against -Os"),
        (lambda m: m["build"].update(accelerators=["mpi"]), "none against mpi"),
        (
            lambda m: m["build"]["configuration"].pop("MBEDTLS_ECP_NIST_OPTIM"),
            "the options differ: ECP_NIST_OPTIM (set against unset).",
        ),
        (
            lambda m: m["build"].update(
                configuration={"MBEDTLS_SSL_IN_CONTENT_LEN": "16384"},
                configuration_covers=["MBEDTLS_HAVE_ASM", "MBEDTLS_SSL_IN_CONTENT_LEN"],
            ),
            "the options differ: HAVE_ASM (set against unset).",
        ),
    ],
)
def test_it_warns_of_what_else_differs(tmp_path, change, warning):
    device = shutil.copytree(C3, tmp_path / "device")
    manifest = json.loads((device / "manifest.json").read_text())
    change(manifest)
    (device / "manifest.json").write_text(json.dumps(manifest))
    for log in device.glob("*.jsonl.gz"):
        text = gzip.decompress(log.read_bytes()).decode()
        log.with_suffix("").write_text(text.replace("2.28.3", manifest["library"]["version"]))
    result = tlscost("crosscheck", REFERENCE, device, "--suites", "PSK", "--format", "json")
    assert result.stderr.count("Beware") == 1
    assert warning in result.stderr
    assert json.loads(result.stdout)


def test_folders_in_the_wrong_place():
    assert "Swap the two" in tlscost("crosscheck", C3, REFERENCE, status=2).stderr
    assert "is the host's" in tlscost("crosscheck", REFERENCE, REFERENCE, status=2).stderr
    assert "no reference results" in tlscost("tree", "--target", "esp32", status=2).stderr
    assert "not the cortex-m4" in tlscost("tree", C3, "--target", "cortex-m4", status=2).stderr
    assert "unknown target" in tlscost("tree", "--target", "avr", status=2).stderr


@pytest.mark.parametrize("target", REFERENCE_CORES)
def test_the_reference_runs(target):
    folder = reference_folder(TARGETS[target])
    frame = api.load(folder).handshakes
    assert set(zip(frame["status"], frame["origin"], frame["target"], strict=True)) == {
        ("ok", "emulated", target)
    }
    assert frame.groupby("level")["suite_id"].nunique().to_dict() == {
        **dict.fromkeys(("low", "normal"), 168),
        **dict.fromkeys(("high", "very-high"), len(KEY_EXCHANGES)),
    }
    assert (frame[list(COMPONENTS)].sum(axis="columns") == frame["total"]).all()
    assert sum(file.stat().st_size for file in folder.iterdir()) < 1_500_000
    assert "Beware" not in tlscost("crosscheck", "--library", "2.28", "--target", target).stdout


def test_a_stored_device_folder_of_format_1():
    results = api.load(ROOT / "tests/fixtures/format-1-emulated")
    assert list(results.handshakes["fits_ram"]) == ["yes", "yes", "no", "no"]
    assert results.handshakes["total"].sum() == 769_969_184
    assert len(results.records) == 2
    assert results.footprints["flash_bytes"].sum() == 282_624


def test_a_new_default_build_has_the_options_of_the_reference(keys, tmp_path):
    cell = ("--suites", "168", "--levels", "low", "--no-footprint", "--no-records")
    tlscost("run", "--target", "esp32c3", *cell, "--out", tmp_path)
    assert "Beware" not in tlscost("crosscheck", tmp_path).stdout
