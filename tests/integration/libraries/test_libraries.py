"""Other libraries and presets, and where sources come from."""

import csv
import json
import os
import re
import shutil
import tarfile
import zipfile

import pytest

import tlscost as api
from support import ONE_PER_KEY_EXCHANGE, PSK, ids, private_cache, rows, shared, tlscost
from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.source import get_source
from tlscost.profiler.progress import Progress
from tlscost.tls.suites import catalogue


def measures_every_key_exchange(library, out):
    selection = ["--suites", ids([*ONE_PER_KEY_EXCHANGE, 5]), "--levels", "low"]
    tlscost("run", "--out", out, "--library", library, *selection)
    frame = api.load(out).handshakes
    assert (frame.query("suite_id != 5")["status"] == "ok").all()
    assert {"cest", "cpu_ns"} <= set(frame["metric"])
    return frame


@pytest.mark.slow
def test_mbedtls_3_6(keys, tmp_path):
    frame = measures_every_key_exchange("3.6", tmp_path)
    assert frame["library"].str.startswith("3.6.").all()
    assert set(frame.query("suite_id == 5")["status"]) == {"unsupported"}
    assert set(api.load(tmp_path).records["status"]) == {"ok"}
    every_id = ids(suite.id for suite in catalogue().values() if not suite.is_tls13)
    listed = rows("suites", "--library", "3.6", "--suites", every_id)
    assert len(listed) == len(every_id.split(","))
    for row in listed:
        assert (row["in_library"] == "no") == (row["removed_in"] == "3.0")


def test_a_tree_of_the_users(keys, tmp_path):
    """No package registry has 2.7 any more."""
    tree = os.environ.get("TLSCOST_TEST_LIBRARY")
    if tree is None:
        pytest.skip("TLSCOST_TEST_LIBRARY names no tree, such as 2.7's")
    measures_every_key_exchange(tree, tmp_path)


@pytest.mark.slow
def test_the_thesis_preset_lands_near_the_thesis(keys, tmp_path):
    with shared("reference/thesis_handshakes.csv").open() as file:
        thesis = {
            (row["peer"], row["key_exchange"]): int(row["cest_mean"])
            for row in csv.DictReader(file)
            if row["level"] == "normal"
        }
    selection = ["--levels", "normal", "--engines", "callgrind", "--suites", "*AES_128_CBC_SHA"]
    tlscost("run", "--out", tmp_path, "--preset", "thesis", *selection)
    means = rows("table", tmp_path, "--by", "key-exchange")
    assert len(means) == 20
    for row in means:
        peer, exchange = row["peer"], row["key_exchange"]
        low, high = (0.86, 0.89) if "ECDH" in exchange else (0.94, 1.02)
        if exchange.startswith("DHE"):
            low, high = 1.02, 1.38
        if (peer, exchange) == ("server", "ECDHE-RSA"):  # half curve, half RSA
            high = 1.02
        assert 0.95 * low < float(row["total"]) / thesis[peer, exchange] < 1.05 * high, row
    build = api.load(tmp_path).manifest["build"]
    assert ("-O0" in build["flags"], "MBEDTLS_AESNI_C" in build["configuration"]) == (True, True)


def test_the_default_preset_has_no_aes_instructions(programs):
    assert "MBEDTLS_AESNI_C" not in programs.library.configuration
    names = [name for _, name in programs.functions("client")]
    assert "mbedtls_aes_crypt_ecb" in names
    assert not any("aesni" in name for name in names)


def test_a_tree_a_tarball_and_a_zip_are_one_source(programs, tmp_path):
    source = programs.library.source
    tree = shutil.copytree(source.folder, tmp_path / "my mbedtls")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(tree, "mbedtls-2.28")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as bundle:
        for file in tree.rglob("*.[ch]"):
            content = file.read_bytes().replace(b"\n", b"\r\n")
            bundle.writestr(f"deep/er/{file.relative_to(tree)}", content)
    for name in ("my mbedtls", "a.tar.gz", "a.zip"):
        assert get_source(str(tmp_path / name), Progress()) == source

    (tmp_path / "cut.tar.gz").write_bytes((tmp_path / "a.tar.gz").read_bytes()[:300_000])
    with pytest.raises(InputError, match="damaged"):
        get_source(str(tmp_path / "cut.tar.gz"), Progress())


def tiny_tree(folder, version, code):
    for name, text in {
        "include/mbedtls/build_info.h": f'#define MBEDTLS_VERSION_STRING "{version}"\n',
        "library/ssl_tls.c": code,
        "library/error.c": "",
        "include/mbedtls/version.h": "",
        "include/mbedtls/mbedtls_config.h": "",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_libraries_that_cannot_be_used(tmp_path):
    env = private_cache(tmp_path / "cache", share=())
    (tmp_path / "notes.txt").write_text("hello")
    for library, cause in (
        (tmp_path / "notes.txt", "is no archive"),
        (tmp_path / "cache", "holds no mbedTLS"),
        (tiny_tree(tmp_path / "new", "5.0.0", ""), "is mbedTLS 5.0.0; the harness needs"),
        (tiny_tree(tmp_path / "bad", "3.6.1", "#error no entropy\n"), "#error no entropy"),
    ):
        message = tlscost("build", "--library", library, status=2, env=env).stderr
        assert cause in message.splitlines()[-1]
    assert not [p for p in (tmp_path / "cache/tlscost/libraries").iterdir() if p.is_dir()]


def test_where_apt_cannot_supply_the_source(tmp_path):
    env = private_cache(tmp_path / "cache", share=())
    env["TLSCOST_APT_MIRROR"] = (tmp_path / "empty-mirror").as_uri()
    message = tlscost("build", status=2, env=env).stderr
    assert re.search(r"apt cannot supply.*Download a 2\.28\.x.*--library PATH", message)


def test_build_prints_where_the_programs_are(programs, keys):
    paths = {row["item"]: row["path"] for row in rows("build")}
    assert paths == {
        "client": str(programs.path("client")),
        "server": str(programs.path("server")),
        "credentials": str(keys),
    }


def test_a_missing_tool_is_named_with_its_package(tmp_path):
    for name in ("setpriv", "gcc", "as", "ld", "nm", "openssl", "apt-get"):
        (tmp_path / name).symlink_to(shutil.which(name))
    env = {**os.environ, "PATH": str(tmp_path)}
    result = tlscost("doctor", "--format", "json", status=2, env=env)
    missing = [
        row["requirement"] for row in json.loads(result.stdout) if row["status"] == "missing"
    ]
    assert missing == ["valgrind"]
    assert "sudo apt-get install valgrind" in result.stderr
    refusal = tlscost("run", "--out", tmp_path / "out", "--suites", PSK, status=2, env=env).stderr
    assert "apt-get install valgrind" in refusal
    assert "--engines papi" in refusal
    assert "missing" not in {row["status"] for row in rows("doctor")}
