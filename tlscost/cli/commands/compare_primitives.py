"""`tlscost compare` on two folders of primitives."""

from pathlib import Path

from tlscost.cli.commands.comparison_answer import enforce_budget, note_absent, print_answer
from tlscost.cli.output import Format, say
from tlscost.workflows import results
from tlscost.workflows.results import PrimitiveChoice


def compare_folders(
    folders: tuple[Path, Path],
    choice: PrimitiveChoice,
    metric: str | None,
    budget_percent: float | None,
    top: int,
    output_format: Format,
) -> None:
    old, new = (results.open_primitives(each, note=say) for each in folders)
    from tlscost.analysis.compare import primitive_tables as tables
    from tlscost.analysis.compare.primitives import compare_primitives, either
    from tlscost.analysis.compare.settings import setting_sentences, setting_warnings

    both = either(old, new)
    chosen = both.only(both.matching(choice.patterns), choice.sizes).measurements
    result = compare_primitives(old, new, metric, {key[:2] for key in chosen}, budget_percent)
    shown = [
        each.case
        for each in result.changes
        if budget_percent is None or "ok" in (each.old.status, each.new.status)
    ]
    note_absent(choice.absent_from(both, shown), budget_percent)
    warnings = setting_warnings(result.settings, result.metric, result.engines)
    lines = [f"Beware: {warning}." for warning in warnings]
    if output_format.is_for_people:
        lines = [*setting_sentences(result.settings), *lines, *tables.sources(result)]
        print_answer(result.verdict, lines, tables.telling_rows(result, top), output_format)
    else:
        print_answer(result.verdict, lines, tables.all_rows(result), output_format)
    enforce_budget(result, "--operations or --sizes")
