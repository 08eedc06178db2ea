"""Runs a command in the test's own process, which spares it the imports."""

import csv
import gc
import io

from typer.testing import CliRunner

from tlscost.cli import make_app


def ask(*arguments):
    try:
        result = CliRunner().invoke(
            make_app(arguments[:1]), list(map(str, arguments)), catch_exceptions=False
        )
    finally:
        gc.enable()  # a command leaves it off
    assert result.exit_code == 0, result.output
    return result


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(ask(*arguments, "--format", "csv").stdout)))
