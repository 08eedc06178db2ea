"""A forecast on one screen: the answer, every caution, and the assumptions that move it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from tlscost.analysis.data.sections import Row, Section, Table
from tlscost.analysis.predict import assumptions, tables
from tlscost.analysis.predict.connection_modes import (
    FULL,
    PLAIN,
    RESUMED,
    ConnectionMode,
    Prediction,
    modes_of,
)
from tlscost.analysis.predict.energy import Cycle
from tlscost.analysis.predict.forecast import Forecast
from tlscost.store.cell import Cell
from tlscost.text.prose import WIDTH, wrapped
from tlscost.text.ranges import (
    AMPERES,
    BYTES,
    JOULES,
    LIVES,
    SECONDS,
    TIMES,
    ZERO,
    Range,
    scaled_text,
    stated,
)
from tlscost.tls.levels import LEVELS, OWN
from tlscost.tls.protocols import PROTOCOL_NAMES
from tlscost.tls.soundness import suite_risks

# Of 30. The rest are for the remarks that come before it.
_MOST_LINES = 27
_MOST_ROWS = 12
# Shorter steps trouble no watchdog.
_LONG_STEP_S = 1
_SMALL_SHARE, _NOTABLE_SHARE = 0.01, 0.05


@dataclass(frozen=True)
class Summary:
    """Paragraphs, with tables between them and a blank line around each table."""

    answer: list[str]
    tables: list[Section]
    remarks: list[str]

    @property
    def line_count(self) -> int:
        prose = sum(len(wrapped(text)) for text in (*self.answer, *self.remarks))
        return prose + 1 + sum(len(each.table) + 3 for each in self.tables)


def summary(forecast: Forecast) -> Summary:
    if forecast.view == tables.MESSAGES:
        return _by_message(forecast)
    if forecast.view == tables.ENERGY:
        return _by_state(forecast)
    if len(forecast.predictions) > 1:
        return _first_to_fit(_of_several(forecast, rows) for rows in range(_MOST_ROWS, 1, -1))
    # A caution is never left out, so the last assumptions make room for it.
    moving = assumptions.moving(forecast.predictions, forecast.use)
    return _first_to_fit(_of_one(forecast, moving[:count]) for count in range(len(moving), 1, -1))


def _first_to_fit(summaries: Iterable[Summary]) -> Summary:
    """Or else the last."""
    for each in summaries:
        if each.line_count <= _MOST_LINES:
            break
    return each


def _of_one(forecast: Forecast, assumed: list[str]) -> Summary:
    (prediction,) = forecast.predictions
    answer = [_headline(forecast)]
    (full,) = modes_of([prediction], FULL)
    if full.cycle:
        answer += _time_lines(full, full.cycle) + _battery_lines(full.cycle)
    answer.append(_labelled("Suite", _described(prediction.cell)))
    rows = [(_mode_name(mode), mode) for mode in prediction.modes]
    more = "--suites and --protocol pick another. --view splits time or charge; --verbose has all."
    remarks = _said(forecast, forecast.cautions, assumed, more)
    return Summary(answer, [_figures("Connection", rows)], remarks)


def _time_lines(mode: ConnectionMode, cycle: Cycle) -> list[str]:
    session = cycle.session
    cpu, network = (
        _time(Range.exactly(each.typical)) for each in (session.cpu_s, session.network_s)
    )
    end = "get a reply" if cycle.use.payload.reply_bytes else "send"
    text = f"{_time(session.latency_s)} to connect and {end}: {cpu} of CPU, {network} of network."
    if mode.longest_step and mode.longest_step[1].high >= _LONG_STEP_S:
        text += f" A watchdog must allow one step of {_time(mode.longest_step[1])}."
    return [_labelled("Time", text)]


def _battery_lines(cycle: Cycle) -> list[str]:
    if cycle.life_s is None:
        return []
    radio = "" if cycle.draw and cycle.draw.has_radio else ", without a radio"
    every = stated(cycle.use.schedule.interval_s, SECONDS)
    text = f"lasts {scaled_text(cycle.life_s, LIVES)} with a full handshake every {every}{radio}."
    return [_labelled("Battery", text)]


def _of_several(forecast: Forecast, most_rows: int) -> Summary:
    """Every mode if there is room, and else the handshakes that were asked for."""
    everything = forecast.predictions
    chosen = [_with_modes(each, lambda mode: mode.name != PLAIN) for each in everything]
    if len(modes_of(chosen)) > most_rows or _has_long_names(everything):
        asked = forecast.resumptions or ("none",)
        chosen = [
            _with_modes(each, lambda m: m.name in (FULL, RESUMED) and m.cell.resume in asked)
            for each in everything
        ]
    chosen.sort(key=_seconds)
    count = max(most_rows // len(chosen[0].modes), 1)
    shown = sorted(_varied_first(chosen)[:count], key=_seconds)

    answer = [_headline(forecast)]
    sessions = [mode.cycle.session for mode in modes_of(everything, FULL) if mode.cycle]
    if times := sorted((each.latency_s for each in sessions), key=lambda each: each.typical):
        span = f"from {_time(times[0])} to {_time(times[-1])}"
        text = f"{span} with a full handshake, in {len(everything):,} configurations."
        answer.append(_labelled("Time", text))
    names, shared = _names([each.cell for each in shown])
    if shared:
        answer.append(_labelled("Below", f"{shared}."))
    is_full = all(mode.name == FULL for mode in modes_of(shown))
    rows = [
        (name if is_full else f"{name}, {_mode_name(mode)}", mode)
        for name, each in zip(names, shown, strict=True)
        for mode in each.modes
    ]
    more = "--verbose shows everything."
    if left_out := len(everything) - len(shown):
        more = f"{left_out:,} are not shown. --verbose lists all; `tlscost recommend` picks one."
    table = _figures("With a full handshake" if is_full else "Configuration", rows)
    cautions = assumptions.cautions(shown, forecast.cpu, forecast.use)
    assumed = assumptions.moving(shown, forecast.use)
    return Summary(answer, [table], _said(forecast, cautions, assumed, more))


def _has_long_names(predictions: list[Prediction]) -> bool:
    names, _ = _names([each.cell for each in predictions])
    return max(map(len, names)) > WIDTH // 2


def _varied_first(quickest_first: list[Prediction]) -> list[Prediction]:
    """The safest of each key exchange before a second of any, and the deprecated ones last."""
    seen: Counter[tuple[object, ...]] = Counter()

    def place(prediction: Prediction) -> tuple[bool, int]:
        cell = prediction.cell
        is_weak = bool(cell.suite.warning) or cell.level == "low"
        kind = (is_weak, cell.suite.key_exchange, cell.protocol)
        seen[kind] += 1
        return is_weak, seen[kind]

    safest_first = sorted(quickest_first, key=lambda each: len(suite_risks(each.cell.suite)))
    return sorted(safest_first, key=place)


def _with_modes(prediction: Prediction, holds: Callable[[ConnectionMode], bool]) -> Prediction:
    return replace(prediction, modes=list(filter(holds, prediction.modes)))


def _seconds(prediction: Prediction) -> float:
    cycle = prediction.modes[0].cycle
    return cycle.session.latency_s.typical if cycle else float("inf")


def _by_message(forecast: Forecast) -> Summary:
    def table(prediction: Prediction) -> list[Row]:
        modes = [mode for mode in prediction.modes if mode.steps]
        columns = {mode.title: tables.cpu_by_message(mode) for mode in modes}
        names = [
            name
            for name in tables.message_names(columns.values())
            if any(_is_notable(name, column) for column in columns.values())
        ]
        rows: list[Row] = [{"CPU time for": name} for name in (*names, "all the rest")]
        for title, column in columns.items():
            rest = sum((s for name, s in column.items() if s and name not in names), ZERO)
            for row, seconds in zip(rows, [*map(column.get, names), rest], strict=True):
                row[title.capitalize()] = _time(seconds) if seconds and seconds.high else None
        return rows if columns else []

    shown = [
        _with_modes(each, lambda m: m.name in (FULL, RESUMED)) for each in forecast.predictions
    ]
    steps = [mode.longest_step for mode in modes_of(shown) if mode.longest_step]
    answer = []
    if steps:
        message, seconds = max(steps, key=lambda each: each[1].typical)
        text = f"a watchdog must allow one step of {_time(seconds)}, for {message}."
        answer.append(_labelled("Longest", text))
    cautions = assumptions.cautions(shown, forecast.cpu, forecast.use, of_energy=False)
    data = forecast.cpu.data
    cautions += filter(None, [data.step_meaning])
    more = f"--verbose lists every {data.step_noun}."
    remarks = _said(forecast, cautions, assumptions.chain_lines(shown), more)
    return _view(forecast, answer, table, remarks)


def _is_notable(message: str, column: dict[str, Range | None]) -> bool:
    seconds, whole = column.get(message), sum(each.typical for each in column.values() if each)
    return seconds is not None and seconds.typical >= _NOTABLE_SHARE * whole


def _by_state(forecast: Forecast) -> Summary:
    def table(prediction: Prediction) -> list[Row]:
        cycles = {_mode_name(m): m.cycle for m in prediction.modes if m.cycle and m.cycle.phases}
        shares = {name: assumptions.charge_shares(cycle) for name, cycle in cycles.items()}
        states = dict.fromkeys(state for each in shares.values() for state in each)
        rows: list[Row] = [{"Share of the charge": state} for state in (*states, "mean current")]
        for name, cycle in cycles.items():
            texts = [_percent(shares[name].get(state)) for state in states]
            mean = scaled_text(cycle.mean_amperes, AMPERES)
            for row, text in zip(rows, [*texts, mean], strict=True):
                row[name[0].upper() + name[1:]] = text
        return rows if cycles else []

    moving = assumptions.use_lines(forecast.use)
    more = "--verbose has each state's time and current, and every assumption."
    return _view(forecast, [], table, _said(forecast, forecast.cautions, moving, more))


def _view(
    forecast: Forecast,
    answer: list[str],
    rows_of: Callable[[Prediction], list[Row]],
    remarks: list[str],
) -> Summary:
    """A table for each configuration."""
    predictions = forecast.predictions
    if len(predictions) == 1:
        answer = [*answer, _labelled("Suite", _described(predictions[0].cell))]
    sections = [
        _section(rows, _described(each.cell) if predictions[1:] else "")
        for each in predictions
        if (rows := rows_of(each))
    ]
    return Summary([_headline(forecast), *answer], sections, remarks)


def _headline(forecast: Forecast) -> str:
    device = forecast.cpu.device.short_text
    return f"Predicted for the {device}, not measured. Ranges are in brackets."


def _said(forecast: Forecast, cautions: list[str], assumed: list[str], more: str) -> list[str]:
    trust, *notes = forecast.cpu.trust
    # Such a command is wider than the screen.
    for remedy in filter(None, {mode.remedy for mode in modes_of(forecast.predictions)}):
        cautions = [line.replace(remedy, "--verbose says how to measure it") for line in cautions]
    cautions = list(dict.fromkeys(cautions))
    return [
        *(_labelled("Beware", line) for line in cautions),
        _labelled("Device", trust),
        *(_labelled("Note", line) for line in notes),
        *(_labelled("Assumed", line) for line in assumed),
        _labelled("More", more),
    ]


def _labelled(label: str, text: str) -> str:
    return f"{label + ':':<9}{text[0].upper()}{text[1:]}"


def _figures(heading: str, named: Sequence[tuple[str, ConnectionMode]]) -> Section:
    """Long names leave room for fewer columns."""
    has_radio = not tables.marks("energy_mj", [mode for _, mode in named])
    energy = "Energy per report" if has_radio else "Energy (no radio)"
    battery = "Battery life" if has_radio else "Battery (no radio)"
    rows: list[Row] = [
        {
            heading: name,
            "Time": cycle and _time(cycle.session.latency_s),
            energy: cycle and scaled_text(cycle.report_joules, JOULES),
            "Data per month": cycle and scaled_text(cycle.monthly_bytes, BYTES),
            battery: cycle and scaled_text(cycle.life_s, LIVES),
        }
        for name, mode in named
        for cycle in [mode.cycle]
    ]
    widths = {name: max(len(name), *(len(row[name] or "") for row in rows)) for name in rows[0]}
    for dispensable in (energy, "Data per month", battery):
        if sum(width + 2 for width in widths.values()) - 2 > WIDTH:
            del widths[dispensable]
    return Section(Table.of(rows, widths), list(widths))


def _section(rows: list[Row], title: str) -> Section:
    return Section(Table.of(rows, rows[0]), list(rows[0]), title=title)


def _mode_name(mode: ConnectionMode) -> str:
    return f"{mode.transport} without TLS" if mode.name == PLAIN else mode.title


def _traits(cell: Cell) -> list[str]:
    return [
        PROTOCOL_NAMES[cell.protocol],
        cell.suite.key_exchange,
        cell.suite.cipher,
        cell.group,
        _keys(cell),
        "mutual TLS" if cell.client_auth == "yes" else "",
    ]


def _keys(cell: Cell) -> str:
    if not cell.suite.has_certificate:
        return ""
    if cell.level == OWN:
        return "your certificates"
    level = LEVELS[cell.level]
    return f"{level.curve_bits if cell.suite.has_ec_key else level.modulus_bits}-bit key"


def _described(cell: Cell) -> str:
    protocol, exchange, _, *rest = _traits(cell)
    details = [protocol, exchange if cell.suite.is_tls13 else "", *rest]
    return f"{cell.suite.name} ({', '.join(filter(None, details))})"


def _names(cells: Sequence[Cell]) -> tuple[list[str], str]:
    """What sets each apart, and what all share. Between them they state every trait."""
    columns = list(zip(*map(_traits, cells), strict=True))
    _, _, _, groups, keys, _ = columns
    # These follow from the key exchange, so they need no room in each name.
    implied = [groups] if len(set(groups) - {""}) == 1 else []
    if len({cell.level for cell in cells}) == 1:
        implied.append(keys)
    differing = [each for each in columns if len(set(each)) > 1]
    telling = [each for each in differing if each not in implied]
    names = [_listed(each[place] for each in telling) for place in range(len(cells))]
    if len(set(names)) < len(names):
        names = [_listed([n, f"--level {c.level}"]) for n, c in zip(names, cells, strict=True)]
    shared = _listed(each[0] for each in columns if each not in differing)
    partly = _listed(
        " or ".join(filter(None, dict.fromkeys(each))) for each in differing if each in implied
    )
    clauses = [shared and f"all with {shared}", partly and f"as needed, {partly}"]
    return [name or "as above" for name in names], "; ".join(filter(None, clauses))


def _listed(words: Iterable[str]) -> str:
    return ", ".join(filter(None, words))


def _time(seconds: Range) -> str:
    return scaled_text(seconds, TIMES) or ""


def _percent(share: float | None) -> str | None:
    if share is None:
        return None
    return "under 1%" if share < _SMALL_SHARE else f"{share:.0%}"
