"""What `tlscost run` says at its end."""

from collections import Counter

from tlscost.cli.output import say
from tlscost.errors import MeasurementError
from tlscost.profiler.handshakes import HandshakeOutcome
from tlscost.store.cell import Cell
from tlscost.targets import Target
from tlscost.text.formatting import counted, some
from tlscost.tls.protocols import Variant

_MOST_FAILURES_SHOWN = 5


def summarise(
    outcome: HandshakeOutcome, folder: str, target: Target, *, is_own: bool = False
) -> None:
    """Raises MeasurementError if anything failed."""
    handshakes, failures = outcome.handshakes, outcome.handshakes.having("failed")
    counts = ", ".join(f"{count} {status}" for status, count in handshakes.statuses.most_common())
    earlier = f" ({handshakes.already_done} from an earlier run)" if handshakes.already_done else ""
    say(f"Configurations: {counts or 'none in this shard'}{earlier}.")
    for failure in failures[:_MOST_FAILURES_SHOWN]:
        cell = failure.cell
        say(f"  {cell.suite.name} {_how(cell)}, {failure.engine}: {failure.reason}")
    for reason, count in Counter(
        each.reason for each in handshakes.having("unsupported")
    ).most_common(_MOST_FAILURES_SHOWN):
        say(f"  {count} unsupported: {reason}")
    if too_large := [each for each in handshakes.having("ok") if each.fits_ram is False]:
        kinds = Counter(f"{m.cell.suite.key_exchange} {_how(m.cell)}" for m in too_large)
        say(
            f"Too large for the real chip's RAM, with both peers on it: "
            f"{counted(len(too_large), 'configuration')} ({some(list(kinds))})."
        )
    unfound = outcome.without_smallest_heap
    for lost in unfound[:_MOST_FAILURES_SHOWN]:
        say(f"No smallest heap for {lost.cell.suite.name} {_how(lost.cell)}: {lost.reason}")
    if ciphers := outcome.records.statuses:
        say(f"Record phase: {ciphers['ok']} of {ciphers.total()} ciphers ok.")
    for broken in outcome.records.having("failed")[:_MOST_FAILURES_SHOWN]:
        say(f"  {broken.cell.suite.cipher}, {broken.engine}: {broken.reason}")
    unlinked = [each for each in outcome.footprints if each.status != "ok"]
    if links := len(outcome.footprints):
        say(f"Footprints: {links - len(unlinked)} of {links} linked.")
    for each in unlinked[:_MOST_FAILURES_SHOWN]:
        key = each.key
        say(f"  {key.key_exchange} {key.peer} with {key.cipher} in {key.protocol}: {each.reason}")

    failed = {
        "": failures,
        " --view records": outcome.records.having("failed"),
        " --view footprint": [each for each in unlinked if each.status == "failed"],
    }
    if views := [view for view, entries in failed.items() if entries]:
        raise MeasurementError(
            f"some configurations failed. `tlscost table {folder}{views[0]}` gives every reason, "
            "and the same command tries them again."
        )
    if any(lost.status == "failed" for lost in unfound):
        raise MeasurementError("a search for a smallest heap failed. The same command tries again.")
    if handshakes.statuses["ok"] and is_own:
        say(f"Next: tlscost table {folder}, or tlscost table {folder} --view certificates")
    elif handshakes.statuses["ok"]:
        crosscheck = f", tlscost crosscheck {folder}" if not target.is_host else ""
        say(f"Next: tlscost recommend {folder}{crosscheck}, or tlscost report {folder}")


def _how(cell: Cell) -> str:
    how = f"at {cell.level}"
    return how if cell.variant == Variant() else f"{how} ({cell.variant.words})"
