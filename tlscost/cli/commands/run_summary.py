"""What `tlscost run` says at its end."""

from collections import Counter

from tlscost.cli.output import say, some
from tlscost.errors import MeasurementError
from tlscost.profiler.sweep.plan import Outcome
from tlscost.store.measurements import Cell
from tlscost.targets import HOST
from tlscost.text.formatting import counted
from tlscost.tls.protocols import Variant

_MOST_FAILURES_SHOWN = 5


def summarise(outcome: Outcome, folder: str, target: str, *, is_own: bool = False) -> None:
    """Raises MeasurementError if anything failed."""
    counts = ", ".join(f"{count} {status}" for status, count in outcome.statuses.most_common())
    earlier = f" ({outcome.already_done} from an earlier run)" if outcome.already_done else ""
    say(f"Cells: {counts or 'none in this shard'}{earlier}.")
    for failure in outcome.failures[:_MOST_FAILURES_SHOWN]:
        cell = failure.cell
        say(f"  {cell.suite.name} {_how(cell)}, {failure.engine}: {failure.reason}")
    for reason, count in outcome.unsupported.most_common(_MOST_FAILURES_SHOWN):
        say(f"  {count} unsupported: {reason}")
    if outcome.too_large:
        kinds = Counter(f"{m.cell.suite.key_exchange} {_how(m.cell)}" for m in outcome.too_large)
        say(
            f"Too large for the real chip's RAM, with both peers on it: "
            f"{counted(len(outcome.too_large), 'cell')} ({some(list(kinds))})."
        )
    unfound = outcome.without_smallest_heap
    for lost in unfound[:_MOST_FAILURES_SHOWN]:
        say(f"No smallest heap for {lost.cell.suite.name} {_how(lost.cell)}: {lost.reason}")
    if ciphers := outcome.cipher_statuses:
        say(f"Record phase: {ciphers['ok']} of {ciphers.total()} ciphers ok.")
    for broken in outcome.cipher_failures[:_MOST_FAILURES_SHOWN]:
        say(f"  {broken.cell.suite.cipher}, {broken.engine}: {broken.reason}")
    unlinked = [each for each in outcome.footprints if each.status != "ok"]
    if links := len(outcome.footprints):
        say(f"Footprints: {links - len(unlinked)} of {links} linked.")
    for each in unlinked[:_MOST_FAILURES_SHOWN]:
        key = each.key
        say(f"  {key.key_exchange} {key.peer} with {key.cipher} in {key.protocol}: {each.reason}")

    failed = {
        "": outcome.failures,
        " --view records": outcome.cipher_failures,
        " --view footprint": [each for each in unlinked if each.status == "failed"],
    }
    if views := [view for view, failures in failed.items() if failures]:
        raise MeasurementError(
            f"some cells failed. `tlscost table {folder}{views[0]}` gives every reason, "
            "and the same command tries them again."
        )
    if any(lost.status == "failed" for lost in unfound):
        raise MeasurementError("a search for a smallest heap failed. The same command tries again.")
    if outcome.statuses["ok"] and is_own:
        say(f"Next: tlscost table {folder}, or tlscost table {folder} --view certificates")
    elif outcome.statuses["ok"]:
        crosscheck = f", tlscost crosscheck {folder}" * (target != HOST)
        say(f"Next: tlscost recommend {folder}{crosscheck}, or tlscost report {folder}")


def _how(cell: Cell) -> str:
    return f"at {cell.level}" + f" ({cell.variant.words})" * (cell.variant != Variant())
