"""The metric in which two results folders can be compared."""

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.errors import InputError
from tlscost.metrics import METRICS, Engine

# The keys of their measurements end in the engine.
Results = Dataset | PrimitiveResults


def common_metric(
    old: Results, new: Results, asked: str | None
) -> tuple[str, tuple[Engine, Engine]]:
    """And each folder's engine for it: the same one, if they share one."""
    if old.target != new.target:
        raise InputError(
            f"the targets differ: {old.folder} is of the {old.target}, and {new.folder} of the "
            f"{new.target}. Run both with one --target; `tlscost crosscheck` is for two."
        )
    present = [{each.engine for each in data.measurements.values()} for data in (old, new)]
    for metric in [asked] if asked else dict.fromkeys(each.usual_metric for each in Engine):
        # Not every machine gives PAPI a counter of instructions.
        usable = [each for each in METRICS[metric].engines if asked or each.usual_metric == metric]
        before, after = ([engine for engine in usable if engine in each] for each in present)
        if shared := [engine for engine in before if engine in after]:
            return metric, (shared[0], shared[0])
        if before and after:
            return metric, (before[0], after[0])
        if asked:
            raise (new if before else old).lacks(metric)
    first, second = (" and ".join(sorted(each)) for each in present)
    raise InputError(
        f"the folders share no metric: {old.folder} was counted by {first}, and {new.folder} by "
        f"{second}. Run both with the same --engines, or both on a board."
    )
