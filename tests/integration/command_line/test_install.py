"""The product as it is installed, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from support import DEADLINE_S, ROOT, private_cache, rows
from tlscost.cli import MODULE_OF_COMMAND


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_S, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("source") / "tlscost"

    def ignored(parent, names):
        # profiler/build is source.
        made = ("build", "dist", "runs") if Path(parent).name != "profiler" else ()
        return shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", *made)(parent, names)

    shutil.copytree(ROOT, folder, symlinks=True, ignore=ignored)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "test"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


def install(requirement, home):
    """Returns its Python, its packages' folder, and the options that run it from `home`."""
    run(sys.executable, "-m", "venv", "--without-pip", home / "venv")
    python = home / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    # Borrows the dependencies. The editable install's own hook is a .pth file, and is not run.
    (site,) = (home / "venv").glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(str(Path(pytest.__file__).parent.parent))
    env = private_cache(home / "a cache", share=("downloads", "sources", "libraries"))
    env.pop("PYTHONPATH", None)
    return python, site, {"cwd": home, "env": env}


@pytest.mark.slow
def test_the_wheel_holds_every_file_of_the_product(wheel, repository):
    folders = ("analysis", "certs", "client", "esp32", "harness", "profiler", "results", "server")
    tracked = run("git", "ls-files", "tlscost", *folders, cwd=repository).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        shipped = set(archive.namelist())
    assert len(tracked) > 400 and "profiler/build/cache.py" in tracked
    files = [name for name in tracked if not (repository / name).is_symlink()]
    expected = {f"tlscost/{name.removeprefix('tlscost/')}" for name in files}
    assert {name for name in shipped if name.startswith("tlscost/")} == expected


@pytest.mark.slow
def test_the_wheel_is_under_8_mb(wheel):
    assert wheel.stat().st_size < 8_000_000


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_run_works_from_any_folder(programs, repository, wheel, tmp_path, origin):
    home = tmp_path / "my 'home' 100%"
    requirement = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    python, site, here = install(requirement, home)
    located = run(python, "-c", "import tlscost.profiler as p; print(p.__file__)", **here)
    assert located.startswith(str(site))
    selection = ["--suites", "49195", "--levels", "normal", "--credentials", "my keys"]
    run(home / "venv/bin/tlscost", "run", "--out", "my results", *selection, **here)
    table = run(python, "-m", "tlscost", "table", "my results", "--format", "csv", **here)
    assert table.count(",ok,") == 2
    assert (home / "my keys/normal").stat().st_mode & 0o077 == 0
    assert not list((home / "my keys").rglob("ca-*.key"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("notebook"))


def python_examples():
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    blocks = (re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL) for page in pages)
    return [block for found in blocks for block in found]


@pytest.mark.slow
def test_the_python_examples_of_the_docs_run(installed):
    python, site, here = installed
    examples = python_examples()
    assert len(examples) >= 4
    # One process imports pandas once. Each example has its own names.
    runner = "import sys, tlscost; print(tlscost.__file__); [exec(e, {}) for e in sys.argv[1:]]"
    printed = run(python, "-c", runner, *examples, **here)
    assert printed.startswith(str(site))
    assert all(each in printed for each in ("Choice: TLS_", "battery_days", "ECDHE-RSA"))


@pytest.mark.slow
def test_a_users_mypy_accepts_the_examples_and_finds_mistakes(installed):
    python, _, here = installed
    wrong = ["tlscost.recommend(max_haep=1)", "tlscost.predict()", "tlscost.lod", "tlscost.load(1)"]
    script = "\n".join(["import tlscost", *wrong, *python_examples()])
    (here["cwd"] / "mine.py").write_text(script)
    command = [python, "-m", "mypy", "--strict", "mine.py"]
    found = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_S, **here)
    assert re.findall(r"^mine.py:(\d+): error", found.stdout, re.MULTILINE) == list("2345"), found


EVERY_COMMAND = {
    "doctor": "valgrind",
    "suites --suites 168": "TLS_PSK_WITH_AES_128_GCM_SHA256",
    "build --target esp32c3": ".bin",
    "run --suites 168 --levels low --out host": "",
    "run --suites 168 --levels low --target esp32c3 --no-footprint --out chip": "",
    "table host --metric cpu_ns": "Measured by papi",
    "explain host --suites 168": "mbedtls_",
    "import host/raw/low --level low --out imported": "",
    "merge host --out merged": "",
    "compare host merged --fail-above 0%": "",
    "crosscheck host chip": "esp32c3",
    "tree --levels normal": "ECDHE-RSA",
    "recommend --pfs --device stm32f411 --emit c": "MBEDTLS_TLS",
    "report host": "",
    "primitives --operations sha256,rc5* --target esp32c3 --library 3.6 --out single": "rc5",
    "model": "sha256",
    "init --device nrf9160": "",
    "plan --out ship": "Ship:",
    "devices --check": "rp2040",
    "calibrate --timings times.csv --counts single --device esp32c3 --clock 160MHz "
    "--accelerators off --real-board --out mine.toml": "",
    "tune --suites PSK --options SHA256_SMALLER --out tuned": "winner",
    "predict tuned/winner --device mine.toml": "Battery life",
}


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installation_runs_every_command(programs, repository, wheel, tmp_path, origin):
    assert {line.split()[0] for line in EVERY_COMMAND} == MODULE_OF_COMMAND.keys()
    python, _, here = install(
        wheel if origin == "wheel" else f"git+{repository.as_uri()}", tmp_path
    )
    (tmp_path / "times.csv").write_text("operation,size_bytes,time\nsha256,1024,800 us\n")
    for line, expected in EVERY_COMMAND.items():
        assert expected in run(python.with_name("tlscost"), *line.split(), **here), line
    assert "<svg" in (tmp_path / "host/report.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("folder_flag", [[], ["--out"]])
def test_the_sweep_script(programs, tmp_path, folder_flag):
    script = ROOT / "scripts/run_all_ciphersuites.sh"
    env = {**os.environ, "PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
    output = run(
        script, *folder_flag, "a b", "--suites", "168", "--levels", "low", cwd=tmp_path, env=env
    )
    assert output.startswith("Key")
    assert len(rows("table", tmp_path / "a b", "--metric", "cpu_ns")) == 2
    assert "TLS_PSK_WITH_AES_128_GCM_SHA256" in (tmp_path / "a b/report.html").read_text()
