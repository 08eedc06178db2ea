"""Runs tlscost as a user would, and shows each command."""

import csv
import io
import shlex
import subprocess
import sys

from tlscost.errors import MeasurementError


def tlscost(*arguments: object, is_quiet: bool = False) -> str:
    words = list(map(str, arguments))
    print(f"$ tlscost {shlex.join(words)}", file=sys.stderr, flush=True)
    done = subprocess.run(
        [sys.executable, "-m", "tlscost", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if is_quiet else None,
        text=True,
    )
    if done.returncode:
        raise MeasurementError(f"that command failed. {done.stderr or ''}".strip())
    return done.stdout


def rows(*arguments: object, is_quiet: bool = False) -> list[dict[str, str]]:
    output = tlscost(*arguments, "--format", "csv", is_quiet=is_quiet)
    return list(csv.DictReader(io.StringIO(output)))
