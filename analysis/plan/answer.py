"""The whole answer of `plan`: its rows, and what there is to say of the design to ship."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tlscost.analysis.data.sections import Row, Section, Table
from tlscost.analysis.plan.design import MUTUAL, PSK
from tlscost.analysis.plan.outcome import (
    DATA,
    FLASH,
    HEAP,
    LATENCY,
    LIFE,
    STOCK,
    TUNED,
    Contender,
    DesignOutcome,
    LimitedFigure,
)
from tlscost.analysis.predict import assumptions
from tlscost.analysis.predict.connection_modes import CONNECTION_ID, KEPT, RESUMED, Prediction
from tlscost.emit.settings import keys_of
from tlscost.text.formatting import yes_no
from tlscost.text.quantities import DAY_S
from tlscost.text.ranges import (
    BYTES,
    SECONDS,
    TIMES,
    Range,
    figure_text,
    range_columns,
    scaled_text,
    stated,
)
from tlscost.tls.levels import OWN
from tlscost.tls.libraries import TRAITS, before_shipping, buffer_bytes
from tlscost.tls.protocols import PROTOCOL_NAMES
from tlscost.tls.soundness import labels

HEADINGS = {
    LIFE: "Battery life",
    DATA: "Data per month",
    LATENCY: "Latency",
    HEAP: "Heap",
    FLASH: "Flash",
}
_PREDICTED = ("latency_ms", "energy_mj", "bytes_per_month", "battery_days")
_CONNECTING = "first_connection_ms"
_COLUMNS = (
    *("rank", "design", "fits", "in_the_way", "library_name", "library", "protocol", "suite"),
    *("group", "way", *_PREDICTED, "heap_peak_bytes", "flash_bytes"),
    *(f"{name}_{end}" for name in _PREDICTED for end in ("low", "high")),
    *(_CONNECTING, f"{_CONNECTING}_low", f"{_CONNECTING}_high"),
    *("role", "at_risk", "risks", "auth", "key_exchange", "resume", "keep_alive_s", "limited_by"),
    *("stack_peak_bytes", "build", "device", "link", "application", "origin", "memory_origin"),
    "time_from",
)
# Measured connections send less than this, and a library that grows its buffers then needs more.
_SHORT_RECORD_BYTES = 1000


@dataclass(frozen=True)
class PlanAnswer:
    alternatives: list[DesignOutcome]  # best first
    assumed: list[str]  # those that move the first one most
    cautions: list[str]  # on the files to ship
    remarks: list[str]  # on what the project file left open
    sources: list[str]  # of its server's preset
    in_keys: Callable[[str], str]  # words a text about flags as the project file has them

    @property
    def first(self) -> DesignOutcome:
        return self.alternatives[0]

    @property
    def shipped(self) -> Contender | None:
        return self.first.best if self.first.fits else None

    @property
    def outcomes(self) -> list[DesignOutcome]:
        """The designs that are always made come last, as the first one's build has them."""
        return [*self.alternatives, *self.first.others]

    @property
    def ranked_by(self) -> str:
        return LIFE if self.first.design.has_battery else LATENCY

    @property
    def product_text(self) -> str:
        """As `nrf9160 at 64 MHz on LTE-M, with 2xAA; 200 bytes every 1 h, and 20 back`."""
        design, best = self.first.design, self.first.best
        use, payload = design.use, design.use.payload
        text = f"{best.cpu.device.short_text} on {use.link}" if best else f"A device on {use.link}"
        if design.has_battery:
            capacity = assumptions.capacity_text(use.battery)
            name = use.battery.name
            text += f", with {name} (taken as {capacity})" if name else f", with {capacity}"
        text += f". It sends {payload.request_bytes:,} bytes every "
        text += stated(use.schedule.interval_s, SECONDS)
        if payload.reply_bytes:
            text += f", and gets {payload.reply_bytes:,} back"
        return f"{text}."

    @property
    def budget_text(self) -> str:
        figures = self.first.best.figures if self.first.best else []
        limited = (each for each in figures if each.limit is not None)
        return ", ".join(
            f"{each.name} {each.limit_text}{' a month' if each.name == DATA else ''}"
            for each in limited
        )

    @cached_property
    def warnings(self) -> list[str]:
        lines = (line for each in self.first.members for line in self._warnings(each))
        every = dict.fromkeys([*self._of_the_sum, *self.cautions, *lines, *self._of_libraries])
        return list(map(self.in_keys, every))

    @property
    def _heap_of_all(self) -> int:
        return sum(each.heap_bytes for each in self.first.members)

    @property
    def _of_the_sum(self) -> list[str]:
        most_bytes, members = self.first.design.budget.heap_bytes, self.first.members
        if not (self.first.fits and most_bytes and self._heap_of_all > most_bytes):
            return []
        names, heap = " and ".join(each.design.name for each in members), self._heap_of_all
        return [
            f"To keep to the heap's budget, close one connection before you open another. {names} "
            f"together take up to {figure_text(heap, BYTES)}."
        ]

    @cached_property
    def _by_library(self) -> dict[str, DesignOutcome]:
        """The best design of each, the first one's first."""
        found: dict[str, DesignOutcome] = {}
        for each in self.alternatives:
            if each.best:
                found.setdefault(each.best.cpu.data.manifest.library_text, each)
        return found

    @property
    def _builds_differ(self) -> bool:
        return len({build_text(each) for each in self.alternatives if each.best}) > 1

    @property
    def _of_libraries(self) -> Iterator[str]:
        """What a reader who weighs them must know."""
        bests = [each.best for each in self.alternatives if each.best]
        for title, outcome in self._by_library.items():
            assert outcome.best
            manifest, device = outcome.best.cpu.data.manifest, outcome.best.cpu.device
            traits = TRAITS[manifest.library_name]
            if traits.is_copyleft:
                yield before_shipping(manifest.library_name, manifest.library.version)
            if outcome.build == STOCK and outcome.best.flash_bytes and not traits.has_stock_build:
                yield (
                    f"{title}'s flash is that of a build with all its algorithms, and yours will "
                    "be far smaller. Name it as config, or see `tlscost compare` for the least."
                )
            if device.other_library and any(each.cpu.device.accelerators for each in bests):
                yield f"{title} is timed in software, while mbedTLS has the chip's accelerators."

    def _warnings(self, best: Contender) -> Iterator[str]:
        whose = f"{best.design.name}: " if best.design.is_always_made else ""
        for risk in best.risks:
            yield f"{whose}Not sound, but allowed: {risk.label}, so {risk.meaning}."
        if tight := [each for each in best.figures if each.is_at_risk and each.value]:
            spans = (f"{f.name} {scaled_text(f.value, f.units)}" for f in tight)
            yield f"{whose}The range reaches past the budget for {', and '.join(spans)}."
        most_s = best.design.budget.latency_s
        if most_s and best.cycle.session.latency_s.typical <= most_s < best.connecting_s.typical:
            yield f"{whose}Each connection with a full handshake misses the budget for latency."
        prediction = Prediction(best.cell, [best.mode])
        for line in assumptions.cautions([prediction], best.cpu, best.design.use):
            is_of_battery = "battery" in line or "energy" in line.lower()
            is_said = line.startswith("Not sound") or "stand-in" in line
            if not is_said and (best.life_s or not is_of_battery):
                yield whose + line
        if best.life_s and best.design.use.power.cellular:
            yield (
                "The model of cellular energy missed most published measurements by more than "
                "half. Measure your board before you promise this battery life."
            )
        if best.cell.is_dtls and not best.design.use.payload.sizes["server"]:
            yield (
                f"{whose}Without a reply, nothing tells the device that a datagram was lost, and "
                "the latency is only the time to send it."
            )
        grows = TRAITS[best.cpu.data.manifest.library_name].grows_buffers
        if grows and max(best.design.use.payload.sizes.values()) > _SHORT_RECORD_BYTES:
            yield f"{whose}The heap LEAVES OUT the buffer that this library takes for long records."

    @property
    def notes(self) -> list[str]:
        """What the first design's figures rest on."""
        best = self.first.best
        if best is None:
            return [self.in_keys(line) for line in self.remarks]
        manifest, cell = best.cpu.data.manifest, best.cell
        lines = list(self.remarks)
        if cell.suite.has_certificate and cell.level != OWN:
            lines.append("The server has one certificate. Public chains cost more (server.chain).")
        if len(self.first.members) > 1 and not self._of_the_sum:
            heap = figure_text(self._heap_of_all, BYTES)
            lines.append(
                "The totals include every connection. With all of them open at once, "
                f"the heap is up to {heap}."
            )
        if not TRAITS[manifest.library_name].is_copyleft:
            lines += filter(
                None, [before_shipping(manifest.library_name, manifest.library.version)]
            )
        return [self.in_keys(line) for line in lines]

    @property
    def basis(self) -> str:
        best = self.first.best
        if best is None:
            return "Nothing was measured."
        manifest, trust = best.cpu.data.manifest, best.cpu.device.trust
        builds = {STOCK: "stock but for debugging and rare algorithms", TUNED: "tuned to fit"}
        build = builds.get(self.first.build, "with your options")
        if self.first.build == TUNED and manifest.build.config.startswith("sdkconfig"):
            build = "with the tuned sdkconfig.defaults"
        elif self.first.build == STOCK and not TRAITS[manifest.library_name].has_stock_build:
            build = "with all its algorithms"
        sizes = [buffer_bytes(manifest.build.limits, way) for way in ("IN", "OUT")]
        if all(sizes) and self.first.build != STOCK:
            build += f" (buffers of {sizes[0]:,} bytes in and {sizes[1]:,} out)"
        whose, others = "Heap and flash are", ""
        if self._builds_differ:
            whose = "The first design's heap and flash are"
            others = " Other designs have other builds."
        return self.in_keys(
            f"{whose} from {manifest.library_text}, {build}, on an emulated core.{others} All "
            "else is predicted, and nothing ran on a board. "
            f"The chip's {trust[0].lower()}{trust[1:]}"
        )

    @property
    def opening_with_labels(self) -> list[tuple[str, str]]:
        lines = []
        for best in self.first.members if self.shipped else []:
            label = "Also" if best.design.is_always_made else "Ship"
            figure = next(f for f in best.figures if f.name == (LIFE if best.life_s else LATENCY))
            value = f"{figure.name} {scaled_text(figure.value, figure.units)}"
            lines.append((label, f"{best.design.name}: {value}, predicted."))
            lines.append(("Using", f"{suite_text(best)} {mode_text(best)}"))
        lines = lines or [("Ship", "Nothing: no design fits.")]
        lines.append(("For", self.product_text))
        return [*lines, ("Budget", f"{self.budget_text}.")] if self.budget_text else lines

    @property
    def remarks_with_labels(self) -> list[tuple[str, str]]:
        kinds = {"Misses": self.obstacles, "Beware": self.warnings, "Assumed": self.assumed}
        kinds |= {"Note": self.notes, "Basis": [self.basis]}
        return [(label, line) for label, lines in kinds.items() for line in lines]

    def in_the_way(self, outcome: DesignOutcome) -> str:
        return self.in_keys("; ".join(filter(None, [*outcome.in_the_way, outcome.remedy])))

    @property
    def for_programs(self) -> Section:
        rows = [self._row(rank, each) for rank, each in enumerate(self.outcomes, 1)]
        return Section(Table.of(rows, _COLUMNS), _COLUMNS)

    def _row(self, rank: int, outcome: DesignOutcome) -> Row:
        design, best = outcome.design, outcome.best
        role = "ship" if outcome is self.first and outcome.fits else "alternative"
        row: Row = {
            "rank": rank,
            "design": design.name,
            "fits": yes_no(outcome.fits),
            "in_the_way": self.in_the_way(outcome) or None,
            "protocol": design.protocols[0] if len(design.protocols) == 1 else None,
            "role": "always" if design.is_always_made else role,
            "auth": design.auth,
            "link": design.use.link,
            "application": design.use.payload.application.name,
        }
        if best is None:
            return row
        cell, cycle, manifest = best.cell, best.cycle, best.cpu.data.manifest
        joules, life_s = cycle.report_joules, best.life_s
        predicted: Sequence[Range | None] = (
            cycle.session.latency_s * 1000,
            joules and joules * 1000,
            best.monthly_bytes,
            life_s and life_s / DAY_S,
        )
        for name, value in zip(_PREDICTED, predicted, strict=True):
            row |= range_columns(name, value)
        return row | {
            **range_columns(_CONNECTING, best.connecting_s * 1000),
            "library_name": manifest.library_name,
            "library": manifest.library.version,
            "protocol": cell.protocol,
            "suite": cell.suite.name,
            "group": cell.group or None,
            "way": best.mode.name,
            "heap_peak_bytes": best.heap_bytes,
            "flash_bytes": best.flash_bytes,
            "at_risk": ", ".join(each.name for each in best.figures if each.is_at_risk) or None,
            "risks": labels(best.risks) or None,
            "key_exchange": cell.suite.key_exchange,
            "resume": cell.resume,
            "keep_alive_s": cycle.use.schedule.keep_alive_s if cycle.keep_alives else None,
            "limited_by": cycle.session.limited_by,
            "stack_peak_bytes": best.stack_bytes,
            "build": outcome.build,
            "device": best.cpu.device.profile.name,
            "origin": "predicted",
            "memory_origin": "emulated",
            "time_from": best.cpu.time_from,
        }

    @property
    def for_people(self) -> Section:
        """Typical figures. A design's obstacles are named here, and `obstacles` spells them out."""
        rows = []
        for outcome in self.outcomes:
            best = outcome.best
            mark = "+ " if outcome.design.is_always_made else ""
            row: Row = {"Design": mark + outcome.design.name, "Mode": best and mode_name(best)}
            row |= {HEADINGS[f.name]: typical_text(f) for f in (best.figures if best else ())}
            if best and len(self._by_library) > 1:
                # One library keeps on its stack what another takes from the heap.
                row["Stack"] = figure_text(best.stack_bytes, BYTES, 3)
            if best and self._builds_differ:
                row["Build"] = build_text(outcome)
            missed = [each.name for each in best.misses] if best else []
            row["In the way"] = None if outcome.fits else ", ".join(missed) or "see below"
            rows.append(row)
        names = ["Design", "Mode", *HEADINGS.values(), "Stack", "Build", "In the way"]
        shown = [name for name in names if any(row.get(name) for row in rows)]
        return Section(Table.of(rows, shown), shown)

    @property
    def obstacles(self) -> list[str]:
        """Those that the table does not show, each once with the designs that it stops."""
        stopped: dict[str, list[str]] = {}
        for each in self.outcomes:
            is_in_table = each.best and each.best.misses and not each.remedy
            if not each.fits and (not is_in_table or each is self.first):
                text = self.in_the_way(each)
                if each.best and each.remedy and each is not self.first:
                    text = self.in_keys(each.remedy)
                stopped.setdefault(text, []).append(each.design.name)
        return [
            f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: {text}."
            for text, names in stopped.items()
        ]


def typical_text(figure: LimitedFigure) -> str | None:
    digits = 3 if figure.name in (HEAP, FLASH) else 2
    return figure_text(figure.value.typical, figure.units, digits) if figure.value else None


def build_text(outcome: DesignOutcome) -> str:
    """As `mbedTLS 3.6.6, tuned`."""
    assert outcome.best
    library = outcome.best.cpu.data.manifest.library_text
    return library if outcome.build == STOCK else f"{library}, {outcome.build}"


def mode_name(candidate: Contender) -> str:
    return "resumed" if candidate.mode.name == RESUMED else candidate.mode.title


def suite_text(candidate: Contender) -> str:
    """As `MQTT over TLS 1.3 with TLS_AES_128_GCM_SHA256, secp256r1 and a pre-shared key`."""
    cell, design = candidate.cell, candidate.design
    certificates = candidate.cpu.data.manifest.certificates
    keys = [
        f"the {peer}'s {key} key"
        for peer in (("server", "client") if design.auth == MUTUAL else ("server",))
        for key in keys_of(cell, certificates, peer)[:1]
    ]
    *parts, last = filter(
        None,
        [
            cell.suite.name,
            cell.group and f"ECDHE on {cell.group}",
            *(["a pre-shared key"] if design.auth == PSK else keys),
        ],
    )
    title = design.use.payload.application.title
    protocol = " over ".join(filter(None, [title, PROTOCOL_NAMES[cell.protocol]]))
    return f"{protocol} with {', '.join(parts)} and {last}."


def mode_text(candidate: Contender) -> str:
    cycle, name = candidate.cycle, candidate.mode.name
    period_s = cycle.use.schedule.keep_alive_s
    if name == CONNECTION_ID:
        text = "It sends without a handshake, since the server knows it by its connection id."
    elif name == KEPT and cycle.keep_alives and period_s:
        text = f"It stays connected, with a keep-alive every {stated(period_s, SECONDS)}."
    elif name == KEPT:
        text = "It stays connected."
    elif name == RESUMED:
        text = f"It connects each time, and resumes its session by {candidate.cell.resume}."
    else:
        return "It connects each time, with a full handshake."
    return f"{text} The first connection takes {scaled_text(candidate.connecting_s, TIMES)}."
