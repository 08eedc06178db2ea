"""`tlscost doctor`."""

import os

from tlscost.cli import options
from tlscost.cli.output import Format, print_rows
from tlscost.errors import InputError
from tlscost.metrics import Engine
from tlscost.profiler import machine
from tlscost.profiler.build import cache, requirements
from tlscost.profiler.platforms.board import serial_port


def doctor(output_format: options.OutputFormat = Format.TABLE) -> None:
    """Say what is installed, what is missing, and the command that installs it."""
    versions = {requirement: requirement.version() for requirement in requirements.REQUIREMENTS}
    missing = [requirement for requirement, version in versions.items() if version is None]
    rows: list[dict[str, str | None]] = [
        {
            "requirement": requirement.name,
            "status": "ok" if version else "missing",
            "version": version,
            "needed_for": requirement.needed_for,
            "advice": None if version else requirements.install_command([requirement]),
        }
        for requirement, version in versions.items()
    ]
    if all(requirement.needed_for not in ("build", Engine.PAPI) for requirement in missing):
        counts = requirements.HARDWARE_COUNTERS.version() is not None
        advice = None if counts else machine.why_no_hardware_counters()
        rows.append(_optional(requirements.HARDWARE_COUNTERS, advice))
    can_draw = requirements.GRAPHVIZ.version() is not None
    install_graphviz = requirements.install_command([requirements.GRAPHVIZ])
    rows.append(_optional(requirements.GRAPHVIZ, None if can_draw else install_graphviz))
    for tool in requirements.DEVICE_REQUIREMENTS:
        version = tool.version()
        advice = None if version else requirements.install_command([tool])
        rows.append({**_optional(tool, advice), "version": version})
    rows.append(_board_row())
    caption = f"Sources, builds and keys are kept in {cache.cache_root()}."
    print_rows(rows, list(rows[0]), output_format, caption)
    if missing:
        raise InputError(f"something is missing. To fix: {requirements.install_command(missing)}")


def _optional(requirement: requirements.Prerequisite, advice: str | None) -> dict[str, str | None]:
    return {
        "requirement": requirement.name,
        "status": "unavailable" if advice else "ok",
        "version": None,
        "needed_for": requirement.needed_for,
        "advice": advice and f"optional; {advice}",
    }


def _board_row() -> dict[str, str | None]:
    ports = serial_port.usb_ports()
    usable = [port for port in ports if os.access(port, os.R_OK | os.W_OK)]
    problem = serial_port.NO_PERMISSION if ports else "no USB serial port is plugged in"
    return {
        "requirement": " ".join(["a board", *usable]),
        "status": "ok" if usable else "unavailable",
        "version": None,
        "needed_for": "run --port",
        "advice": None if usable else f"optional; {problem}",
    }
