"""Packages of conda-forge that Debian lacks. Each is installed once, into the cache."""

import shutil
import subprocess

import pytest

from support import DEADLINE_S
from tlscost.profiler.build import cache


def conda_prefix(package, version):
    """Where it is installed. Skips the test, with the reason, if it cannot be had."""
    lacking = f"conda-forge's {package} {version} cannot be had"

    def install(folder):
        if not shutil.which("micromamba"):
            pytest.skip(f"{lacking}: micromamba is not on the PATH")
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder / "prefix"]
        command += ["--override-channels", "--channel", "conda-forge", f"{package}={version}"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_S)
        if result.returncode:
            pytest.skip(f"{lacking}: {' '.join(result.stderr.split())[-300:]}")

    return cache.produce(cache.cache_root() / "conda" / f"{package}-{version}", install) / "prefix"
