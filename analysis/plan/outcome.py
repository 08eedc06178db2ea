"""What a design comes to: its best configuration and connection mode, held against its budget."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tlscost.analysis.data.risks import risks_of
from tlscost.analysis.plan.design import ALLOWANCES, CIPHERS, CONNECTION_MODES, Design
from tlscost.analysis.predict.connection_modes import (
    FULL,
    RESUMED,
    ConnectionMode,
    modes_of,
    predict,
)
from tlscost.analysis.predict.energy import Cycle
from tlscost.analysis.predict.time_source import TimeSource
from tlscost.analysis.recommend.choice import NEAR_TIE_PERCENT
from tlscost.errors import InputError
from tlscost.store.cell import Cell
from tlscost.store.footprints import FootprintKey
from tlscost.store.measurements import Resources
from tlscost.text.ranges import BYTES, LIVES, TIMES, ZERO, Range, Units, figure_text
from tlscost.tls.soundness import Risks, labels

HEAP, FLASH, LATENCY, DATA, LIFE = "heap", "flash", "latency", "data", "battery life"
STOCK, OWN, TUNED = "stock", "own", "tuned"  # kinds of build
_LEVELS = ("normal", "own")


class LimitedFigure(NamedTuple):
    """One that a budget can limit."""

    name: str
    value: Range | None
    limit: float | None
    units: Units

    @property
    def share(self) -> float:
        """Of its budget. Above 1, the typical value misses it."""
        return self._share(self.value.typical) if self.value else 0

    @property
    def is_at_risk(self) -> bool:
        """Whether it fits, and yet its range reaches past the budget."""
        ends = (self.value.low, self.value.high) if self.value else ()
        return self.share <= 1 < max(map(self._share, ends), default=0)

    @property
    def limit_text(self) -> str:
        return figure_text(self.limit or 0, self.units, digits=4)

    @property
    def miss_text(self) -> str:
        """With as many digits as tell it from its budget."""
        assert self.value
        texts = (figure_text(self.value.typical, self.units, digits) for digits in (3, 4, 6, 9))
        text = next((each for each in texts if each != self.limit_text), self.limit_text)
        return f"{self.name} {text}, {'under' if self.name == LIFE else 'over'} {self.limit_text}"

    def _share(self, value: float) -> float:
        if self.limit is None:
            return 0
        part, whole = (self.limit, value) if self.name == LIFE else (value, self.limit)
        return part / whole if whole else math.inf


@dataclass(frozen=True)
class Contender:
    """One configuration in one connection mode."""

    design: Design
    cpu: TimeSource
    mode: ConnectionMode
    cycle: Cycle
    connecting_s: Range  # the latency with a full handshake, which every mode starts with
    others: tuple["Contender", ...] = ()  # the connections that the product makes beside it

    @property
    def cell(self) -> Cell:
        return self.mode.cell

    @cached_property
    def risks(self) -> Risks:
        return risks_of(self.cell, self.cpu.data.manifest)

    @cached_property
    def _resources(self) -> list[Resources]:
        """A device cannot resume before it has connected in full."""
        cells = {self.cell, self.cell.replace(resume="none")}
        found = (each for each in self.cpu.data.measurements.values() if each.cell in cells)
        return list(filter(None, (each.peers["client"].resources for each in found)))

    @property
    def heap_bytes(self) -> int:
        return max(each.heap_peak_bytes for each in self._resources)

    @property
    def stack_bytes(self) -> int:
        return max(each.stack_peak_bytes for each in self._resources)

    @property
    def flash_bytes(self) -> int | None:
        return whole_flash_bytes(self.cpu, self.cell)

    @cached_property
    def monthly_bytes(self) -> Range:
        return sum(filter(None, (c.cycle.monthly_bytes for c in (self, *self.others))), ZERO)

    @cached_property
    def life_s(self) -> Range | None:
        amperes = self.cycle.mean_amperes
        if amperes is None or not self.design.has_battery or self.design.is_always_made:
            return None
        return self.cycle.life_at(sum((c.cycle.working_amperes for c in self.others), amperes))

    @cached_property
    def figures(self) -> list[LimitedFigure]:
        """What the whole product takes in a month is held against the shipped design's budget."""
        budget, flash_bytes = self.design.budget, self.flash_bytes
        is_main = not self.design.is_always_made
        return [
            LimitedFigure(LIFE, self.life_s, budget.life_s, LIVES),
            LimitedFigure(
                DATA, self.monthly_bytes, budget.monthly_bytes if is_main else None, BYTES
            ),
            LimitedFigure(LATENCY, self.cycle.session.latency_s, budget.latency_s, TIMES),
            LimitedFigure(HEAP, Range.exactly(self.heap_bytes), budget.heap_bytes, BYTES),
            LimitedFigure(
                FLASH,
                Range.exactly(flash_bytes) if flash_bytes else None,
                budget.flash_bytes,
                BYTES,
            ),
        ]

    @property
    def misses(self) -> list[LimitedFigure]:
        return [each for each in self.figures if each.share > 1]

    @property
    def misses_only_memory(self) -> bool:
        return all(each.name in (HEAP, FLASH) for each in self.misses)

    @property
    def cost(self) -> float:
        """What designs are ranked by. Less is better."""
        return 1 / self.life_s.typical if self.life_s else self.cycle.session.latency_s.typical


def whole_flash_bytes(cpu: TimeSource, cell: Cell) -> int | None:
    """Of the build as it is, with all that it has. None if it was linked only for that suite."""
    linked = cpu.data.footprints.get(FootprintKey.of(cell, "client"))
    size_bytes = linked.whole_flash_bytes if linked else None
    return size_bytes if isinstance(size_bytes, int) else None


@dataclass(frozen=True)
class DesignOutcome:
    design: Design
    candidates: Sequence[Contender] = ()
    obstacle: str = ""  # why it has none
    others: tuple["DesignOutcome", ...] = ()  # of the designs that are always made, in this build
    build: str = STOCK
    remedy: str = ""  # for its memory
    before_tuning: "DesignOutcome | None" = None  # a tuned build has but one suite to choose from

    @cached_property
    def best(self) -> Contender | None:
        """One that fits, or else the nearest miss."""
        if fitting := [each for each in self.candidates if not each.misses]:
            return preferred(fitting)
        # A smaller build may mend those.
        if tunable := [each for each in self.candidates if each.misses_only_memory]:
            return preferred(tunable)
        return min(self.candidates, key=lambda c: sum(m.share for m in c.misses), default=None)

    @property
    def members(self) -> list[Contender]:
        """The connections that its firmware makes."""
        return [each.best for each in (self, *self.others) if each.best]

    @property
    def in_the_way(self) -> list[str]:
        found = [each.miss_text for each in self.best.misses] if self.best else [self.obstacle]
        for other in self.others:
            found += [f"{other.design.name}: {each}" for each in other.in_the_way]
        return found

    @property
    def fits(self) -> bool:
        return not self.in_the_way

    @property
    def could_fit_if_tuned(self) -> bool:
        bests = (each.best for each in (self, *self.others))
        return not self.fits and all(each and each.misses_only_memory for each in bests)

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.fits, self.best.cost if self.best else math.inf


def preferred(candidates: Sequence[Contender]) -> Contender:
    """Of those that cost about the least: the safest, the simplest, and the most usual.

    TLS 1.3 takes more memory, so it has to be cheaper to be chosen.
    """
    most = min(each.cost for each in candidates) * (1 + NEAR_TIE_PERCENT / 100)

    def order(each: Contender) -> tuple[float, ...]:
        cipher = each.cell.suite.cipher
        mode = CONNECTION_MODES.index(each.mode.name)
        return (
            len(each.risks),
            mode,
            (*CIPHERS, cipher).index(cipher),
            each.cell.is_tls13,
            each.cost,
        )

    return min((each for each in candidates if each.cost <= most), key=order)


def evaluate(
    design: Design, cpu: TimeSource, others: tuple[DesignOutcome, ...] = ()
) -> DesignOutcome:
    """`cpu` has the design's configurations, and perhaps more."""
    own = replace(cpu, data=cpu.data.where(lambda c: c.level in _LEVELS and design.holds(c)))
    beside = tuple(each.best for each in others if each.best)
    found = list(_candidates(design, own, beside))
    candidates = [each for each in found if isinstance(each, Contender)]
    reasons = (each for each in found if isinstance(each, str))
    obstacle = "" if candidates else next(reasons, "none of its configurations was measured")
    return DesignOutcome(design, candidates, obstacle, others)


def _candidates(
    design: Design, cpu: TimeSource, others: tuple[Contender, ...]
) -> Iterator[Contender | str]:
    """A text says why one cannot be."""
    full = [each for each in cpu.data.measurements.values() if each.cell.resume == "none"]
    for measurement in sorted(full, key=lambda each: (each.status != "ok", each.cell.rank)):
        cell = measurement.cell
        if measurement.status != "ok":
            yield f"{cell.suite.name}: {measurement.reason}"
            continue
        if risks := tuple(r for r in risks_of(cell, cpu.data.manifest) if r not in design.allowed):
            yield why_unsound(risks)
            continue
        resumptions = design.resumptions if len(design.resumptions) == 1 else ()
        prediction = predict(cpu, cell, design.use, resumptions)
        first = modes_of([prediction], FULL)[0].cycle
        for mode in prediction.modes:
            cycle = mode.cycle
            if mode.name not in design.modes or (mode.name == RESUMED and not design.resumptions):
                continue
            if cycle is None or first is None or cycle.session.lacks_records:
                yield mode.reason
            elif not cycle.fits:
                yield cycle.gap(cpu.device)
            elif design.budget.flash_bytes and not whole_flash_bytes(cpu, mode.cell):
                yield "its build does not link, so its flash is unknown"
            elif design.has_battery and cycle.life_s is None:
                raise InputError(f"no battery life can be predicted: {cycle.gap(cpu.device)}.")
            else:
                yield Contender(design, cpu, mode, cycle, first.session.latency_s, others)


def why_unsound(risks: Risks) -> str:
    words = [f'"{word}"' for word, risk in ALLOWANCES.items() if risk in risks]
    remedy = f"; allow = [{', '.join(words)}] accepts that" if len(words) == len(risks) else ""
    return f"not sound ({labels(risks)}){remedy}"
