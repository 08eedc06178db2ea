"""Machines unlike this one: other releases' packages, macOS, no home folder, a damaged cache."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import DEADLINE_S, FIXTURE, PSK, ROOT, private_cache, rows, tlscost
from tlscost.profiler.build import cache
from tlscost.store.manifest import read_manifest

NOT_EVERYWHERE = {"chromium", "chromium-driver", "qemu-system-riscv"}
LACKED = {
    "Debian 12": {"qemu-system-riscv"},
    "Ubuntu 24.04": NOT_EVERYWHERE,
    "Ubuntu 26.04": {"chromium", "chromium-driver"},
}


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def finished(*command, **options):
    words = list(map(str, command))
    result = subprocess.run(words, capture_output=True, text=True, timeout=DEADLINE_S, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def stub_apt(folder, lacked):
    """That of a new container: no lists before an update, and all or nothing is installed."""
    for name in ("bash", "env"):
        (folder / name).symlink_to(shutil.which(name))
    (folder / "installed").touch()
    functions = f"""cd '{folder}'
        has() {{ [ -e lists ] && case " {" ".join(lacked)} " in *" $1 "*) false;; esac; }}"""
    for name, text in {
        "sudo": 'exec "$@"',
        "apt-cache": 'has "$2" && echo "  Candidate: 1:9.0" || echo "  Candidate: (none)"',
        "dpkg-query": """for name; do :; done
            while read -r each; do [ "$each" != "$name" ] || echo "installed "; done <installed""",
        "apt-get": """case $1 in
            update) echo >>lists;;
            indextargets) [ ! -e lists ] || echo "Identifier: Packages";;
            install) shift 4
                for name; do has "$name" || { echo "no package $name"; exit 100; }; done
                printf '%s\\n' "$@" >>installed;;
            esac""",
    }.items():
        script(folder / name, f"{functions}\n{text}")


def install(folder, *packages):
    return finished(ROOT / "scripts/install_packages.sh", *packages, env={"PATH": str(folder)})


@pytest.mark.parametrize("release", LACKED)
def test_make_test_installs_what_the_release_has(tmp_path, release):
    recipe = finished("make", "--dry-run", "test", cwd=ROOT).stdout
    wanted = " ".join(re.findall(r"install_packages\.sh (.*)", recipe)).split()
    assert set(wanted) > NOT_EVERYWHERE
    stub_apt(tmp_path, LACKED[release])
    first, second = install(tmp_path, *wanted), install(tmp_path, *wanted)
    assert (first.returncode, second.returncode, second.stderr) == (0, 0, "")
    assert set((tmp_path / "installed").read_text().split()) == set(wanted) - LACKED[release]
    assert set(re.search(r"Left out.*: (.*)", first.stderr)[1].split()) == LACKED[release]


def test_another_package_that_apt_lacks_is_a_failure(tmp_path):
    stub_apt(tmp_path, {"valgrind"})
    result = install(tmp_path, "gcc", "valgrind")
    assert (result.returncode, "no package valgrind" in result.stderr) == (100, True)


def doctor(path):
    found = tlscost("doctor", "--format", "json", status=2, env={**os.environ, "PATH": str(path)})
    return {row["requirement"]: row for row in json.loads(found.stdout)}


@pytest.mark.parametrize(
    ("release", "package"),
    [("Debian 12", "qemu-system-misc"), ("Ubuntu 26.04", "qemu-system-riscv")],
)
def test_doctor_names_the_emulators_package_of_this_release(tmp_path, release, package):
    stub_apt(tmp_path, LACKED[release])
    (tmp_path / "lists").touch()
    (tmp_path / "setpriv").symlink_to(shutil.which("setpriv"))
    assert doctor(tmp_path)["qemu-system-riscv32"]["advice"].endswith(f"install {package}")


def test_a_picolibc_that_compiles_and_cannot_link_is_refused(tmp_path):
    """As in Ubuntu 22.04, the real linker finds no start-up code for semihosting."""
    name = "riscv64-unknown-elf-gcc"
    script(
        tmp_path / name,
        f"""for word; do
            shift; [ "$word" = --crt0=semihost ] && word=--crt0=absent; set -- "$@" "$word"
        done
        exec {shutil.which(name)} "$@" """,
    )
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    found = {row["requirement"]: row for row in rows("doctor", env=env)}
    refused, other = found["picolibc for RISC-V"], found["picolibc for Arm"]
    assert [row["status"] for row in (refused, found[name], other)] == ["unavailable", "ok", "ok"]
    cause = r"picolibc [\d.]+ for RISC-V cannot link a program \(cannot find .*crt0-absent\.o"
    assert re.search(cause, refused["advice"])
    refusal = tlscost("build", "--target", "esp32c3", status=2, env=env).stderr
    assert re.match(f"error: {cause}", refusal)


def on_macos(line, folder):
    words = (word.format(results=FIXTURE) for word in line.split())
    return finished(sys.executable, ROOT / "tests/support/as_macos.py", *words, cwd=folder)


def slow(*lines):
    return [pytest.param(line, marks=pytest.mark.slow) for line in lines]


@pytest.mark.parametrize(
    "line",
    [
        "doctor",
        "run --out new",
        *slow("run --target esp32c3 --port no-such-port --out new"),
        *slow("build", "primitives --out new", "tune --suites PSK --target esp32c3 --out new"),
    ],
)
def test_measuring_on_macos_is_refused(tmp_path, line):
    result = on_macos(line, tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "error: measuring needs Linux" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "merge {results} --out merged",
        *slow("table {results}", "recommend {results}", "predict --device esp32c3"),
    ],
)
def test_reading_on_macos_gives_the_same(tmp_path, line):
    (mac := tmp_path / "mac").mkdir()
    there = on_macos(line, mac)
    here = tlscost(*(word.format(results=FIXTURE) for word in line.split()), cwd=tmp_path)
    assert (there.returncode, there.stdout, there.stderr) == (0, here.stdout, here.stderr)


def without_home(*arguments, **env):
    """As in a container whose user has no entry in /etc/passwd."""
    program = "import pwd; pwd.getpwuid = {}.__getitem__; import tlscost.__main__"
    kept = {k: v for k, v in os.environ.items() if k not in ("HOME", "XDG_CACHE_HOME")}
    return finished(sys.executable, "-c", program, *arguments, env=kept | env)


@pytest.mark.parametrize(
    ("env", "cause"), [({}, "no home folder"), ({"HOME": os.devnull}, "cannot make the cache")]
)
def test_without_a_home_folder_the_error_names_the_variable(env, cause):
    result = without_home("build", **env)
    assert result.returncode == 2
    assert re.search(f"error: .*{cause}.*Set XDG_CACHE_HOME", result.stderr)


def test_reading_needs_no_home_folder():
    assert without_home("table", FIXTURE).stdout == tlscost("table", FIXTURE).stdout


@pytest.mark.slow
def test_a_run_on_a_damaged_cache_measures_the_same(programs, tmp_path):
    env = private_cache(tmp_path / "cache", share=("objects", "credentials"))
    root = Path(env["XDG_CACHE_HOME"], "tlscost")
    shutil.copytree(cache.cache_root() / "downloads/2.28", root / "downloads/2.28")

    def run(name):
        flags = ["--suites", PSK, "--levels", "low", "--engines", "callgrind", "--no-records"]
        tlscost("run", "--out", tmp_path / name, *flags, env=env)
        return read_manifest(tmp_path / name).build, rows("table", tmp_path / name)

    before = run("before")
    # An empty header compiles, so it is the damage that could give a wrong manifest.
    emptied = ("libraries/*/tlscost_config.h", "sources/*/include/mbedtls/version.h")
    for pattern in (*emptied, "programs/*/client"):
        (file,) = root.glob(pattern)
        file.write_bytes(b"")
    assert run("after") == before
