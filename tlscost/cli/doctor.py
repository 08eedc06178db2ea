"""`tlscost doctor`."""

from tlscost.cli import options
from tlscost.cli.output import Format, print_rows
from tlscost.errors import InputError
from tlscost.profiler import cache, machine, requirements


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
    if all(requirement.needed_for not in ("build", "papi") for requirement in missing):
        counts = requirements.HARDWARE_COUNTERS.version() is not None
        rows.append(
            {
                "requirement": requirements.HARDWARE_COUNTERS.name,
                "status": "ok" if counts else "unavailable",
                "version": None,
                "needed_for": requirements.HARDWARE_COUNTERS.needed_for,
                "advice": None if counts else f"optional; {machine.why_no_hardware_counters()}",
            }
        )
    caption = f"Sources, builds and keys are kept in {cache.cache_root()}."
    print_rows(rows, list(rows[0]), output_format, caption)
    if missing:
        raise InputError(f"something is missing. To fix: {requirements.install_command(missing)}")
