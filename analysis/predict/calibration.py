"""Pairs a board's cycles, or a user's own timings, with the instructions of the same work."""

import difflib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.data.record_costs import curves_by_protocol
from tlscost.analysis.predict.devices.work import (
    CountedCode,
    Observation,
    operation_work,
    primitive_work,
    record_work,
)
from tlscost.analysis.predict.time_source import BoardClock, ScaledInstructions, time_source_for
from tlscost.errors import InputError
from tlscost.store.cell import Cell
from tlscost.store.manifest import Manifest
from tlscost.text.quantities import parse_duration
from tlscost.text.sheet import SheetLine, read_lines
from tlscost.tls.primitives import MOST_BYTES, catalogue, patterns_of

Case = tuple[str, int | None]  # a primitive, and its size
TimedCases = list[tuple[Case, float]]  # each with its cycles

# In shorter work, the probes and the first miss of a cache weigh more than the code.
_FEWEST_INSTRUCTIONS = 1000
_FEWEST_IN_A_HANDSHAKE = 10_000
_PLAUSIBLE_CYCLES = (0.02, 100)  # for each instruction of software, an accelerator's work included
_EMULATOR_TOLERANCE = 0.005
MOST_TIMINGS = 1000


def require_real_board(folder: Path, manifest: Manifest) -> None:
    if time_source_for(manifest) is not BoardClock or not manifest.is_from_port:
        held = "the host's results" if manifest.target.is_host else "an emulator's counts"
        raise InputError(
            f"{folder} holds {held}, and only a real board's cycles can calibrate a profile. "
            "Measure one with --port, or pass your own times as --timings."
        )
    if manifest.load:
        raise InputError(
            f"{folder} was measured under a load, which is not in the counts. "
            "Measure again without one."
        )


def handshake_observations(board: Dataset, counts: Dataset) -> list[Observation]:
    """Of each operation of a handshake, and of each record."""
    seen, metric = [], ScaledInstructions.metric
    operations, records = _by_operation(counts, metric), _by_record(counts, metric)
    for key, cycles in _by_operation(board, "cycles").items():
        if cycles and operations.get(key, 0) >= _FEWEST_IN_A_HANDSHAKE:
            cell, peer, operation = key
            work = operation_work(operation, cell, peer, board.manifest)
            seen.append(Observation(operation, work, operations[key], cycles))
    for record, cycles in _by_record(board, "cycles").items():
        if cycles and records.get(record):
            cipher, size_bytes = record[:2]
            work = record_work(cipher, size_bytes, CountedCode.of(counts.manifest))
            seen.append(Observation(cipher, work, records[record], cycles))
    return seen


def timed_primitives(board: PrimitiveResults) -> TimedCases:
    return [((r["operation"], r["size_bytes"]), r["cycles"]) for r in board.rows if r["cycles"]]


def primitive_observations(timed: TimedCases, counts: PrimitiveResults) -> list[Observation]:
    counted = {(r["operation"], r["size_bytes"]): r["instructions"] or 0 for r in counts.rows}
    code = CountedCode.of(counts.manifest)
    return [
        Observation(case[0], primitive_work(*case, code), counted[case], cycles)
        for case, cycles in timed
        if counted.get(case, 0) >= _FEWEST_INSTRUCTIONS
    ]


def require_plausible(observations: Sequence[Observation]) -> None:
    if not observations:
        raise InputError(
            "the timings and the counts share no work that is long enough to calibrate with. "
            "Time a public-key operation, or a cipher on 1024 bytes, and count the same."
        )
    ratios = [each.cycles / each.instructions for each in observations]
    if len(ratios) > 1 and all(abs(ratio - 1) < _EMULATOR_TOLERANCE for ratio in ratios):
        raise InputError(
            "every timing is one cycle for each instruction, as only an emulator's are. "
            "Take them on a real board."
        )
    for each, ratio in zip(observations, ratios, strict=True):
        if not _PLAUSIBLE_CYCLES[0] <= ratio <= _PLAUSIBLE_CYCLES[1]:
            raise InputError(
                f"{each.label} would take {ratio:.3g} cycles for each instruction. "
                "Check its time's unit, its size and the clock."
            )


def _by_operation(data: Dataset, metric: str) -> Mapping[tuple[Cell, str, str], int]:
    costs: Counter[tuple[Cell, str, str]] = Counter()
    seen = set()
    for peer in data.derived(metric):
        # A payload is outside the handshake, and an SDK may have another release of the series.
        cell = peer.cell.replace(target="", library="", payload_bytes=0, reply_bytes=None)
        if peer.costs and (cell, peer.labels["peer"]) not in seen:
            seen.add((cell, peer.labels["peer"]))
            for entry in peer.costs.steps:
                costs[cell, peer.labels["peer"], entry.operation] += entry.cost
    return costs


def _by_record(data: Dataset, metric: str) -> dict[tuple[str, int, str, str, bool], int]:
    return {
        (cipher, transfer.size_bytes, protocol, direction, curve.encrypt_then_mac): cost
        for protocol, ciphers in curves_by_protocol(data.records, metric).items()
        for cipher, curves in ciphers.items()
        for direction, curve in curves.items()
        for transfer, cost in zip(curve.transfers, curve.costs, strict=True)
        if transfer.records == 1
    }


def read_timings(path: Path, clock_hz: int, note: Callable[[str], None]) -> TimedCases:
    """From a user's CSV file. Work that is listed twice counts twice."""
    lines = read_lines(path, ("operation", "time"), ("size_bytes",), note)
    if not 0 < len(lines) <= MOST_TIMINGS:
        raise InputError(
            f"{path} has {len(lines):,} timings. Give it from 1 to {MOST_TIMINGS:,} rows like "
            "`ecdsa_p256_verify,,321 ms` below the header `operation,size_bytes,time`."
        )
    return [
        (_case(line), parse_duration(f"{path}, line {line.number}:", line.text("time")) * clock_hz)
        for line in lines
    ]


def _case(line: SheetLine) -> Case:
    name = "_".join(patterns_of([line.text("operation").replace(" ", "_")]))
    operation = catalogue().get(name)
    if operation is None:
        close = difflib.get_close_matches(name, list(catalogue()), 3)
        hint = f"Did you mean {', '.join(close)}? " if close else ""
        raise line.error("operation", f"{hint}`tlscost primitives --list` shows the names")
    if not operation.block_bytes:
        if line.text("size_bytes"):
            raise line.error("size_bytes", f"Leave it blank, since {name} has no size")
        return name, None
    size = line.whole("size_bytes", MOST_BYTES)
    if size % operation.block_bytes:
        raise line.error("size_bytes", f"Write a multiple of {operation.block_bytes} for {name}")
    return name, size
