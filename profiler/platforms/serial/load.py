"""A load in the serial protocol: how it is asked for, and what the device says of it."""

import re
from collections.abc import Callable

from tlscost.errors import InputError, MeasurementError
from tlscost.metrics import PEERS
from tlscost.profiler.sweep.result_lines import Fields, Lines, parse_lines, region_names
from tlscost.profiler.sweep.scenario import CappedHeap
from tlscost.store.conditions import MOST_PERCENT_TAKEN, PERIOD_STEP, Load
from tlscost.store.measurements import PeerCosts

_INTERRUPTS = ("interrupt_period", "interrupt_divisions", "interrupt_instructions")
_CAPS = ("client_heap_bytes", "server_heap_bytes")
_FIELDS = {"interrupts": _INTERRUPTS, "caps": _CAPS}
_OLD_FIRMWARE = "the device did not apply the load. Flash it again, from this tlscost"


def load_fields(load: Load) -> dict[str, str]:
    """For a command."""
    values = {field: [getattr(load, name) for name in names] for field, names in _FIELDS.items()}
    return {field: ",".join(map(str, each)) for field, each in values.items() if any(each)}


def load_asked(command: Fields) -> Load:
    return Load(
        **{
            name: int(value)
            for field, names in _FIELDS.items()
            if field in command
            for name, value in zip(names, command[field].split(","), strict=True)
        }
    )


def check_caps(ask: Callable[[str], list[str]]) -> None:
    if parse_lines(ask("weigh caps=0,0")).all("refused"):
        raise InputError(
            "the board's firmware cannot cap a heap. For the bare image, add --flash, which then "
            "writes one that can; or build the ESP-IDF application again, from this tlscost."
        )


def check_interrupts(ask: Callable[[str], list[str]], load: Load) -> str:
    """Says what one costs. Raises InputError unless the device can work under them."""
    lines = parse_lines(ask(f"weigh interrupts={load_fields(load)['interrupts']}"))
    refusal = next((line["reason"] for line in lines.all("refused")), None)
    if refusal not in (None, "starved"):
        raise MeasurementError(f"the device refused the interrupts: {refusal}")
    cost = int(lines.one("interrupts")["cost"])
    if refusal:
        least = -(-cost * 100 // (MOST_PERCENT_TAKEN * PERIOD_STEP)) * PERIOD_STEP
        raise InputError(
            f"this load would starve the program: an interrupt of {load.work} takes {cost:,} "
            f"instructions of every {load.interrupt_period:,}, and may take "
            f"{MOST_PERCENT_TAKEN}%. Pass less --interrupt-work, or an --interrupt-period of at "
            f"least {least}instructions."
        )
    share = 100 * cost / load.interrupt_period
    return f"Each interrupt takes {cost:,} instructions, which is {share:.3g}% of its period."


def interrupt_cost(head: Lines, load: Load) -> int | None:
    """Older firmware repeats a field that it does not know, so only this line shows the load."""
    if not load.interrupt_period:
        return None
    if [int(line["period"]) for line in head.all("interrupts")] != [load.interrupt_period]:
        raise MeasurementError(_OLD_FIRMWARE)
    return int(head.one("interrupts")["cost"])


def interrupts_by_region(lines: Lines) -> dict[int, int]:
    return {int(line["region"]): int(line["interrupts"]) for line in lines.all("taken")}


def with_interrupts(costs: PeerCosts, lines: Lines, cost: int | None) -> PeerCosts:
    if cost is None:
        return costs
    steps = region_names(lines)
    taken = {steps[region]: count for region, count in interrupts_by_region(lines).items()}
    return costs.replace(interrupts=taken, interrupt_cost=cost)


def capped_heaps(peers: dict[str, Lines], load: Load) -> dict[str, CappedHeap]:
    stated = {peer: int(line["bytes"]) for peer in PEERS for line in peers[peer].all("cap")}
    if stated != load.heap_caps:
        raise MeasurementError(_OLD_FIRMWARE)
    return {peer: capped_heap(f"the {peer}'s", peers[peer]) for peer in stated}


def capped_heap(whose: str, lines: Lines) -> CappedHeap:
    cap = {name: int(value) for name, value in lines.one("cap").items()}
    if not cap["failed_number"]:
        return CappedHeap(cap["reached_bytes"], "")
    messages = " ".join(line["message"] for line in lines.all("failed"))
    step = re.search(r", (in [^)]+)\)", messages)
    where = f", {step[1]}" if step else ""
    failure = (
        f"{whose} heap of {cap['bytes']:,} bytes could not give allocation "
        f"{cap['failed_number']:,}, of {cap['failed_bytes']:,} bytes{where}: "
        f"{cap['free_bytes']:,} were free, with room for {cap['largest_bytes']:,} in one block"
    )
    return CappedHeap(cap["reached_bytes"], failure)
