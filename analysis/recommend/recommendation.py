"""The connection to ship for stated needs, with all that is said and tabled about it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from tlscost.analysis.data.axes import SCENARIO
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.sections import Row, Section, Table
from tlscost.analysis.predict.deployment import Payload
from tlscost.analysis.predict.record_limits import RecordLimits
from tlscost.analysis.recommend import advice, choice, tables
from tlscost.analysis.recommend.connections import (
    CostedConnection,
    Pool,
    competing,
    cost_connections,
)
from tlscost.analysis.recommend.needs import DEFAULT_TOP, Needs
from tlscost.analysis.recommend.other_modes import other_modes
from tlscost.analysis.recommend.requirements import (
    Constraint,
    default_level,
    obstacles,
    passing,
    requirements_of,
)
from tlscost.emit import Form
from tlscost.emit.prose import Emitted
from tlscost.emit.settings import Settings, settings_of
from tlscost.errors import InputError, LimitError
from tlscost.metrics import METRICS
from tlscost.store.cell import Cell
from tlscost.store.manifest import DEFAULT_PEER
from tlscost.text.formatting import yes_no
from tlscost.tls.libraries import MBEDTLS, library_flag
from tlscost.tls.soundness import labels

_MORE_FLASH = (
    "--max-flash held this suite alone, and an SDK builds more. `tlscost tune` writes a header "
    "for the least build."
)
_TUNE = "`tlscost tune` takes the same limits, and searches for a build that meets them."


@dataclass(frozen=True)
class Recommendation:
    """Its tables are built when they are asked for, since the short answer needs few of them."""

    data: Dataset
    metric: str
    needs: Needs
    top: int | None  # how many rows to list, if the user said
    pool: Pool
    listed: list[CostedConnection]  # the rows, cheapest first
    requirements: list[Constraint]

    @cached_property
    def fitting(self) -> list[CostedConnection]:
        """Those of the rows that the choice is made among."""
        return passing(self.listed, self.requirements)

    @cached_property
    def best(self) -> CostedConnection:
        return choice.choose(self.fitting)

    @property
    def payload(self) -> Payload:
        """As it was costed."""
        return self.pool.payload

    @property
    def headline(self) -> str:
        return f"{self.best.suite.name} in {self.best.cell.variant.words}"

    @cached_property
    def offered(self) -> list[CostedConnection]:
        # Each further cipher takes flash, and no such build was held against the limit.
        is_limited = self.needs.max_flash_bytes is not None
        return [self.best] if is_limited else choice.offered(self.best, self.fitting)

    @property
    def settings(self) -> Settings:
        suites = {each.suite: labels(each.risks) for each in self.offered}
        return settings_of(self.data.manifest, self.best.cell, suites, self.needs.sides)

    def emit(self, form: Form) -> Emitted:
        from tlscost.emit.writers import emit

        text, warnings = emit(self.settings, form)
        if not text:
            raise InputError(" ".join(warnings))
        return Emitted(text, [*warnings, *self.flash_warnings(form)])

    def flash_warnings(self, form: Form) -> list[str]:
        """These are not in the form's own text."""
        is_limited = self.needs.max_flash_bytes is not None
        return [_MORE_FLASH] if is_limited and form in (Form.SDKCONFIG, Form.ZEPHYR) else []

    @property
    def summary(self) -> list[tuple[str, str]]:
        """What to ship and why: what follows the headline, each line with its label."""
        best, fitting = self.best, self.fitting
        lines = [
            ("Keys", advice.keys(best.cell, self.data.manifest)),
            ("Offer", advice.fallbacks(self.offered)),
            ("Cost", advice.cost(best, self.metric, self.needs, self.pool)),
            ("Size", advice.size(best, self.needs, self.pool)),
            ("Why", advice.reason(best, fitting)),
            *(("Beware", warning) for warning in self.warnings),
            ("PSK", advice.psk_instead(best, fitting)),
            ("Risky", advice.unsound_instead(best, fitting)),
            *(("Note", note) for note in self.notes),
        ]
        return [(label, text) for label, text in lines if text]

    @property
    def warnings(self) -> list[str]:
        """What speaks against the choice, or against its figures."""
        return [
            *self._not_the_users,
            *advice.warnings(self.best, self.fitting, self.needs),
            *self._record_limits.conditions(self.payload.sizes),
        ]

    @property
    def notes(self) -> list[str]:
        """What decided the choice, or could better it."""
        return [
            *advice.in_the_way(self.best, self.pool, self.requirements),
            *self._record_limits.assumptions(self.payload.sizes),
            *self._other_modes[1],
            *advice.notes(self.best, self.pool, self.needs),
        ]

    @property
    def remarks_on_rows(self) -> list[str]:
        """What goes beside `for_programs`, whose rows cannot say it."""
        limits, sizes = self._record_limits, self.payload.sizes
        terms = [*limits.conditions(sizes), *limits.assumptions(sizes)]
        remarks = [f"Note: {term}." for term in terms]
        if self.needs.cpu:
            remarks += self.for_programs.caption.splitlines()
        if self.top and (rank := self._ranks[self.best.cell]) > self.top:
            remarks.append(f"--top leaves out the choice, {self.best.name}, at rank {rank}.")
        return remarks

    @property
    def basis(self) -> list[tuple[str, str]]:
        """Where the figures come from, and the assumptions that move them."""
        return advice.basis(self.data, self.metric, self.needs)

    @property
    def alternatives(self) -> Section | None:
        others = choice.alternatives(self.best, self.fitting)
        if not self.best.is_sound or len(others) == 1:
            return None
        return tables.alternatives_table(others, self.metric)

    @property
    def ranking(self) -> Section:
        """For people: the cheapest of those that competed to be the choice."""
        rivals = choice.contenders(self.fitting)
        rows = self._rows(rivals[: self.top or DEFAULT_TOP])
        return tables.ranking_table(rows, len(rivals), self.needs, self._caption(rows))

    @property
    def comparisons(self) -> list[Section]:
        """Other key exchanges and connection modes, and the price of each requirement."""
        best, fitting, needs = self.best, self.fitting, self.needs
        exchanges = choice.best_of_each(best, fitting, ["key_exchange"])
        scenarios = choice.best_of_each(best, choice.contenders(fitting), SCENARIO)
        sections = [
            tables.runners_up(self._rows(exchanges), needs, "The best of each other key exchange"),
            tables.runners_up(self._rows(scenarios), needs, "With each other protocol or group"),
            self._other_modes[0],
            tables.prices(self.pool, self.requirements, best, needs),
        ]
        return [section for section in sections if len(section.table)]

    @cached_property
    def for_programs(self) -> Section:
        """All that fit, by cost alone, so the choice need not be the first row."""
        rows = self._rows(self.listed[: self.top])
        released = Section(Table.of(rows, tables.released_columns(self.needs)), [])
        # The folder's labels are released columns too, and new ones go after them.
        table = self.data.labelled([released])[0].table
        table = table.extended(rows, ["risks", "sound", "chosen"])
        if self.needs.cpu:
            table = table.assign(time_from=self.needs.cpu.time_from)
        return Section(table, [], self._caption(rows))

    @cached_property
    def _ranks(self) -> dict[Cell, int]:
        return {each.cell: rank for rank, each in enumerate(self.listed, 1)}

    def _rows(self, connections: Iterable[CostedConnection]) -> list[Row]:
        return [
            tables.ranked_row(self._ranks[each.cell], each, self.listed, self.needs, self.pool)
            | {"warning": "; ".join(filter(None, [each.warning, *self._not_the_users])) or None}
            | {"chosen": yes_no(each is self.best)}
            | ({} if self.data.manifest.library_name == MBEDTLS else {"macro": None})
            for each in connections
        ]

    def _caption(self, rows: list[Row]) -> str:
        return tables.ranking_caption(self.data, self.metric, self.needs, self.pool, rows)

    @property
    def _not_the_users(self) -> list[str]:
        peer = self.data.manifest.default_peer
        warning = f"the {peer}'s figures are not your build's: it is {DEFAULT_PEER}"
        return [warning] if peer in self.needs.sides else []

    @cached_property
    def _other_modes(self) -> tuple[Section, list[str]]:
        return other_modes(self.data.whole, self.metric, self.best.cell, self.needs, self.payload)

    @property
    def _record_limits(self) -> RecordLimits:
        return RecordLimits(self.data.manifest, self.best.cell.protocol, self.needs.sides)


def recommend(data: Dataset, metric: str, needs: Needs, top: int | None) -> Recommendation:
    """Raises LimitError, naming what is in the way, if nothing fits."""
    pool = cost_connections(competing(data, needs), metric, needs)
    requirements = requirements_of(needs, pool.connections)
    listed = passing(pool.connections, requirements)
    if not listed:
        in_the_way = obstacles(pool.connections, requirements)
        sentences = [f"nothing fits. In the way: {in_the_way}."]
        if "--max-flash" in in_the_way:
            sentences.append(_smaller_code(data))
        is_memory = "--max-flash" in in_the_way or "--max-heap" in in_the_way
        if is_memory and data.manifest.library_name == MBEDTLS:
            sentences.append(_TUNE)
        raise LimitError(" ".join([*sentences, *pool.remarks]))
    return Recommendation(data, metric, needs, top, pool, listed, _held_to(needs, pool.connections))


def _held_to(needs: Needs, connections: list[CostedConnection]) -> list[Constraint]:
    """What a choice must meet to be shipped. If nothing does, a warning says so."""
    to_ship = requirements_of(needs, connections, to_ship=True)
    return to_ship if passing(connections, to_ship) else requirements_of(needs, connections)


def at_default_level(data: Dataset, metric: str, needs: Needs) -> Dataset:
    """All that an answer needs where no level is named, and far quicker to cost than the rest."""
    done = (each for each in data.measurements.values() if each.engine in METRICS[metric].engines)
    level = default_level({each.cell.level for each in done if each.status == "ok"})
    if needs.levels or level not in data.levels:
        return data
    return data.where(lambda cell: cell.level == level)


def _smaller_code(data: Dataset) -> str:
    level = data.manifest.build.optimisation
    text = f"These sizes are for the {data.target}, at {level}"
    if level != "-Os":
        library = library_flag(data.manifest.library_name, data.manifest.library.version)
        run = f"tlscost run --target {data.target} --opt Os --library {library}"
        text += f"; `{run}` builds smaller code"
    return f"{text}."
