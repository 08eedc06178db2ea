"""The Typer application. It imports a command only when that is named."""

from collections.abc import Iterable
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from tlscost import __version__
from tlscost.cli import help, parsing
from tlscost.cli.contents import COMMANDS
from tlscost.cli.output import page_width

# Each is the function of its module's own name.
MODULE_OF_COMMAND = {
    name: f"tlscost.cli.commands.{'import_dumps' if name == 'import' else name}"
    for name in COMMANDS
}


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # as it is for a line that a shell is completing
            parsing.check_words(self, ctx, args)
        parsing.spare_pydantic(self.get_params(ctx))
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return help.usage(self)

    def get_help(self, ctx: Any) -> str:
        return help.command_help(self, page_width())


class _LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # Until it is named, a command needs only what completion and "did you mean" show of it.
        for name, entry in COMMANDS.items():
            self.commands.setdefault(name, TyperCommand(name, short_help=entry.summary))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        parsing.spare_pydantic(self.get_params(ctx))
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name = args[0]
        if name in self.commands and self.commands[name].callback is None:
            app = _with_commands(typer.Typer(add_completion=False, rich_markup_mode=None), [name])
            self.commands[name] = typer.main.get_command(app)
        return super().resolve_command(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["COMMAND", "[FLAGS]"]

    def get_help(self, ctx: Any) -> str:
        return help.program_help(self, page_width())


def _print_version(context: typer.Context, asked: bool) -> None:
    if asked and not context.resilient_parsing:
        print(f"tlscost {__version__}")
        raise typer.Exit


def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _with_commands(app: typer.Typer, names: Iterable[str]) -> typer.Typer:
    for name in names:
        from tlscost.cli.options.flag_groups import with_groups

        module = MODULE_OF_COMMAND[name]
        command = getattr(import_module(module), module.rpartition(".")[2])
        app.command(name, cls=_Command, short_help=COMMANDS[name].summary)(with_groups(command))
    return app


def make_app(loaded: Iterable[str] = COMMANDS) -> typer.Typer:
    """It has every command. Those that are not `loaded` now are when they are named."""
    app = typer.Typer(
        cls=_LazyGroup,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    return _with_commands(app, loaded)
