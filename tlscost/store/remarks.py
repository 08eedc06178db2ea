"""What the `reason` of rows with numbers says, for both a run's summary and a caption."""

from collections.abc import Collection

from tlscost.store.measurements import Measurement

OVER_LENGTH = "over the agreed length"


def long_records(entries: Collection[Measurement]) -> list[str]:
    """A sentence, if some have numbers though a peer broke the maximum fragment length."""
    reasons = {e.cell: e.reason for e in entries if e.status == "ok" and OVER_LENGTH in e.reason}
    if not reasons:
        return []
    first = min(reasons, key=lambda cell: cell.rank)
    others = f" Likewise in {len(reasons) - 1:,} more." if len(reasons) > 1 else ""
    return [f"In {first.suite.name} at {first.level}, {reasons[first]}.{others}"]
