"""The product as it is installed, away from the checkout."""

import ast
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from support import DEADLINE_S, ROOT, private_cache, rows


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_S, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("source") / "tlscost"
    ignored = shutil.ignore_patterns(".*", "build", "dist", "runs", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, folder, ignore=ignored)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "test"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_run_works_from_any_folder(programs, repository, tmp_path, origin):
    home = tmp_path / "my 'home' 100%"
    requirement = f"git+{repository.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", repository)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", home / "venv")
    python = home / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    # Borrows the dependencies. The editable install's own hook is a .pth file, and is not run.
    (site,) = (home / "venv").glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    env = private_cache(home / "a cache", share=("downloads", "sources", "libraries"))
    here = {"cwd": home, "env": env}
    located = run(python, "-c", "import tlscost.profiler as p; print(p.__file__)", **here)
    assert located.startswith(str(site))
    selection = ["--suites", "49195", "--levels", "normal", "--credentials", "my keys"]
    run(home / "venv/bin/tlscost", "run", "--out", "my results", *selection, **here)
    table = run(python, "-m", "tlscost", "table", "my results", "--format", "csv", **here)
    assert table.count(",ok,") == 2
    run(python, "-m", "tlscost", "report", "my results", **here)
    assert "<svg" in (home / "my results/report.html").read_text()
    assert "MBEDTLS_TLS_ECDHE_" in run(python, "-m", "tlscost", "recommend", "--pfs", **here)
    device = ["--target", "esp32c3", "--suites", "168", "--levels", "low", "--no-records"]
    if origin == "wheel":
        run(python, "-m", "tlscost", "run", "--out", "my chip", *device, **here)
        assert "esp32c3" in run(python, "-m", "tlscost", "crosscheck", "my chip", **here)
        assert ".bin" in run(python, "-m", "tlscost", "build", *device[:2], **here)
        shipped = {file.relative_to(site / "tlscost") for file in site.glob("tlscost/esp32/**/*")}
        assert shipped >= {file.relative_to(repository) for file in repository.glob("esp32/**/*")}
    assert (home / "my keys/normal").stat().st_mode & 0o077 == 0
    assert not list((home / "my keys").rglob("ca-*.key"))


@pytest.mark.slow
@pytest.mark.parametrize("folder_flag", [[], ["--out"]])
def test_the_sweep_script(programs, tmp_path, folder_flag):
    script = ROOT / "scripts/run_all_ciphersuites.sh"
    env = {**os.environ, "PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
    output = run(
        script, *folder_flag, "a b", "--suites", "168", "--levels", "low", cwd=tmp_path, env=env
    )
    assert output.startswith("key_exchange")
    assert len(rows("table", tmp_path / "a b", "--metric", "cpu_ns")) == 2
    assert "TLS_PSK_WITH_AES_128_GCM_SHA256" in (tmp_path / "a b/report.html").read_text()


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("profiler", ("tlscost.analysis", "tlscost.cli", "pandas")),
        ("analysis", ("tlscost.profiler", "tlscost.cli")),
        ("tlscost", ("tlscost.profiler", "tlscost.analysis", "tlscost.cli")),
    ],
)
def test_imports_go_one_way(folder, forbidden):
    modules = [file for file in (ROOT / folder).glob("*.py") if not file.name.startswith("__")]
    modules += [*(ROOT / folder).glob("report/*.py"), *(ROOT / folder).glob("device/*.py")]
    assert modules
    for file in modules:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                assert not any((prefix + n.name).startswith(forbidden) for n in node.names), file
