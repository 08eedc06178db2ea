"""`tlscost build`."""

import shlex

from tlscost.cli import options
from tlscost.cli.output import Format, print_rows, say
from tlscost.cli.progress import TerminalProgress
from tlscost.cost_model import PEERS
from tlscost.profiler import machine, requirements
from tlscost.profiler.credentials import default_root, ensure_credentials
from tlscost.profiler.programs import prepare_programs
from tlscost.profiler.sources import DEFAULT_LIBRARY


def build(
    library: options.Library = DEFAULT_LIBRARY,
    preset: options.Preset = options.PresetName.DEFAULT,
    levels: options.Levels = None,
    credentials: options.Credentials = None,
    jobs: options.Jobs = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Build the client and the server, make keys, and print where they are.

    Without --levels, it makes the keys of level normal.
    """
    chosen_levels = options.chosen_levels(levels, default="normal")
    jobs = jobs or machine.core_count()
    keys = (credentials or default_root()).absolute()
    progress = TerminalProgress()
    requirements.require("keys")
    programs = prepare_programs(library, preset.value, jobs, progress)
    ensure_credentials(keys, chosen_levels, jobs, progress)

    paths = {**{peer: programs.path(peer) for peer in PEERS}, "credentials": keys}
    rows = [{"item": item, "path": str(path)} for item, path in paths.items()]
    print_rows(rows, ["item", "path"], output_format)
    flags = [
        "--level",
        chosen_levels[0].name,
        *(["--credentials", str(keys)] if credentials else []),
    ]
    say("To try them, run each in a terminal of its own, the server first:")
    for peer in reversed(PEERS):
        say("  " + shlex.join([str(paths[peer]), "49195", "100", *flags]))
