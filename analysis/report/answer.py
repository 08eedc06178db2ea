"""The top of a report: what to ship, its settings, and the choice in the other common cases."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.plan.outcome import DATA, FLASH, HEAP, LATENCY, LIFE, LimitedFigure
from tlscost.analysis.predict import assumptions
from tlscost.analysis.predict.connection_modes import FULL, RESUMED, modes_of, predict
from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.energy import Cycle
from tlscost.analysis.recommend import advice
from tlscost.analysis.recommend.choice import best_of_each, contenders, preferred, saves
from tlscost.analysis.recommend.connections import CostedConnection, competing, cost_connections
from tlscost.analysis.recommend.needs import DEFAULT_TOP, Needs
from tlscost.analysis.recommend.recommendation import Recommendation, at_default_level, recommend
from tlscost.analysis.recommend.requirements import passing, requirements_of
from tlscost.analysis.report.opening import Opening, RankedRow, Ranking, Tile
from tlscost.analysis.views.tree import SIDES
from tlscost.emit import Form
from tlscost.emit.writers import emit
from tlscost.errors import InputError, TlscostError
from tlscost.metrics import FULL_RECORD_BYTES, METRICS
from tlscost.store.cell import ANY_CELL
from tlscost.text.formatting import brief
from tlscost.text.ranges import BYTES, LIVES, TIMES, Range, time_text
from tlscost.tls.libraries import before_shipping
from tlscost.tls.soundness import labels

# A page has room for more than a terminal's one word.
_LABELS = {"PSK": "Pre-shared key", "Risky": "Cheaper, not sound"}
_FORMS = {
    Form.C: "C, for your firmware",
    Form.OPENSSL: "OpenSSL's cipher string, for the other side",
    Form.SDKCONFIG: "Lines for ESP-IDF's sdkconfig.defaults",
    Form.ZEPHYR: "Lines for Zephyr's prj.conf",
}


@dataclass(frozen=True)
class OpeningAnswer:
    asked: list[str]  # the needs, as flags
    recommendation: Recommendation | None
    error: TlscostError | None  # why there is none
    grid: dict[str, list[CostedConnection | None]]  # of each kind, the pick for each of `SIDES`

    @property
    def lines(self) -> list[tuple[str, str]]:
        """What follows the headline, each with its label."""
        choice = self.recommendation
        if choice is None:
            return []
        remarks = [("Note", remark) for remark in choice.pool.remarks]
        manifest = choice.data.manifest
        if line := before_shipping(manifest.library_name, manifest.library.version):
            remarks.append(("Library", line))
        known = () if choice.needs.cpu else ("Source",)  # from the page's first line
        lines = [*choice.summary, *remarks, *choice.basis]
        return [(_LABELS.get(label, label), text) for label, text in lines if label not in known]

    @property
    def settings(self) -> Iterator[tuple[str, str, Sequence[str]]]:
        """Each form's title and text, and the warnings that the text does not hold."""
        if self.recommendation is None:
            return
        for form, title in _FORMS.items():
            emitted = emit(self.recommendation.settings, form)
            has_them = emitted.text and form is not Form.OPENSSL
            warnings = self.recommendation.flash_warnings(form) if has_them else emitted.warnings
            yield title, emitted.text, warnings


def opening_of(
    answer: OpeningAnswer, data: Dataset, metric: str, use: Deployment, gaps: Sequence[str]
) -> Opening:
    choice = answer.recommendation
    if choice is None:
        why = f"No recommendation: {data.without_path(answer.error)}"
        return Opening(lead="", headline="Nothing to ship", is_good=False, warnings=[why, *gaps])
    best, needs = choice.best, choice.needs
    lead = "The sound choice" if best.is_sound else "Nothing sound fits. The cheapest configuration"
    if answer.asked:
        lead += f" with {' '.join(answer.asked)}"
    if needs.accepted and needs.accepted.ids:
        lead += f", among the {len(needs.accepted.ids)} suites listed for the other side"
    said = [text for label, text in answer.lines if label == "Beware"]
    assumed = [text for label, text in choice.basis if label != "Source"]
    tiles = [_cost_tile(best, metric, needs)]
    if needs.cpu and needs.sides == ("client",):
        prediction = predict(needs.cpu, best.cell, use, [best.cell.resume])
        mode = modes_of([prediction], FULL if best.cell.resume == "none" else RESUMED)[0]
        if mode.cycle:
            tiles += _tiles_of_use(mode.cycle)
            # The inputs come first, and the states that take the most charge last.
            moving = assumptions.moving([replace(prediction, modes=[mode])], use)
            assumed = [*moving[:2], *moving[2:][-1:]]
    return Opening(
        lead=f"{lead}:",
        headline=choice.headline,
        details=[f"With {advice.keys(best.cell, data.manifest)}."],
        is_good=best.is_sound,
        tiles=[*tiles, *_tiles_of_memory(best, needs)],
        chart=_chart(choice, metric),
        warnings=[*(f"{text[0].upper()}{text[1:]}" for text in said), *gaps],
        assumed=[f"{text[0].upper()}{text[1:]}" for text in assumed[:3]],
    )


def _cost_tile(best: CostedConnection, metric: str, needs: Needs) -> Tile:
    if best.session:
        return Tile.of(
            "Latency", LimitedFigure(LATENCY, best.session.latency_s, needs.max_time_s, TIMES)
        )
    unit = METRICS[metric].short_unit
    return Tile("Cost", brief(best.cost, metric), f"{unit}; the data's part is predicted")


def _tiles_of_use(cycle: Cycle) -> list[Tile]:
    has_radio = cycle.draw is not None and cycle.draw.has_radio
    figures = {
        "Battery life" if has_radio else "Battery, no radio": LimitedFigure(
            LIFE, cycle.life_s, None, LIVES
        ),
        "Data per month": LimitedFigure(DATA, cycle.monthly_bytes, None, BYTES),
    }
    return [Tile.of(label, figure) for label, figure in figures.items() if figure.value]


def _tiles_of_memory(best: CostedConnection, needs: Needs) -> Iterator[Tile]:
    if heap_bytes := best.most_heap_bytes:
        figure = LimitedFigure(HEAP, Range.exactly(heap_bytes), needs.max_heap_bytes, BYTES)
        yield Tile.of("Heap", figure, best.labels["origin"])
    if flash := best.flash:
        figure = LimitedFigure(FLASH, Range.exactly(flash.size_bytes), needs.max_flash_bytes, BYTES)
        yield Tile.of("Flash, this suite alone", figure, flash.origin)


def _chart(choice: Recommendation, metric: str) -> Ranking:
    best = choice.best
    rivals = best_of_each(best, contenders(choice.fitting), ["key_exchange", "protocol"])
    rows = [
        RankedRow(
            f"{each.suite.key_exchange}, {each.cell.variant.words}",
            ", ".join(filter(None, [each.suite.cipher, each.cell.group, labels(each.risks)])),
            each.session.latency_s if each.session else Range.exactly(each.cost),
            time_text(each.session.latency_s) if each.session else brief(each.cost, metric),
            is_first=each is best,
            fits=each.is_sound,
        )
        for each in sorted(rivals, key=lambda each: each.cost)
    ]
    unit = "predicted time" if best.session else METRICS[metric].short_unit
    return Ranking(f"The best of each key exchange and protocol, in {unit} per connection", rows)


def answer_for(data: Dataset, metric: str, needs: Needs) -> OpeningAnswer:
    # Here --levels chooses what to chart, so `low` is not asked for unless it stands alone.
    needs = replace(
        needs, levels=tuple(each for each in needs.levels if each != "low") or needs.levels
    )
    recommendation, failure = None, None
    data = competing(data, needs)
    try:
        recommendation = recommend(data, metric, needs, DEFAULT_TOP)
    except TlscostError as error:
        failure = error
    data, loose = (
        at_default_level(data, metric, needs),
        replace(needs, pfs=False, asymmetric_auth=False),
    )
    by_side = [_picks(data, metric, replace(loose, optimize_for=side)) for side in SIDES]
    kinds = sorted({kind for picks in by_side for kind in picks}, reverse=True)
    grid = {_name(*kind): [picks.get(kind) for picks in by_side] for kind in kinds}
    return OpeningAnswer(_flags(needs), recommendation, failure, grid)


def _name(is_sound: bool, has_certificate: bool) -> str:
    keys = "certificates" if has_certificate else "a pre-shared key"
    return f"Sound, with {keys}" if is_sound else f"Not sound, with {keys}"


def _picks(data: Dataset, metric: str, needs: Needs) -> dict[tuple[bool, bool], CostedConnection]:
    """By whether it is sound, and whether it has certificates."""
    try:
        pool = cost_connections(data, metric, needs).connections
    except InputError:  # an import lacks a peer, or a figure
        return {}
    kinds: dict[tuple[bool, bool], list[CostedConnection]] = {}
    for each in passing(pool, requirements_of(needs, pool, to_ship=True)):
        kinds.setdefault((each.is_sound, each.suite.has_certificate), []).append(each)
    picks = {kind: preferred(connections) for kind, connections in kinds.items()}

    def is_worth_naming(pick: CostedConnection) -> bool:
        sound = picks.get((True, pick.suite.has_certificate))
        return sound is None or sound is pick or saves(pick, sound)

    return {kind: pick for kind, pick in picks.items() if is_worth_naming(pick)}


def _flags(needs: Needs) -> list[str]:
    level, *others = requirements_of(
        replace(needs, accepted=None, axes=ANY_CELL, allow_insecure=True), []
    )
    sizes = {
        "--bytes": needs.payload_bytes,
        "--record-bytes": None if needs.record_bytes == FULL_RECORD_BYTES else needs.record_bytes,
    }
    flags = []
    if needs.cpu:
        profile = needs.cpu.device.profile
        flags.append(f"--device {shlex.quote(profile.file_name or profile.name)}")
    if needs.levels:
        flags.append(level.name)
    flags += [*needs.axes.flags, *(each.name for each in others)]
    flags += [f"{flag} {size}" for flag, size in sizes.items() if size is not None]
    if needs.optimize_for != Needs().optimize_for:
        flags.append(f"--optimize-for {needs.optimize_for}")
    if needs.allow_insecure:
        flags.append("--allow-insecure")
    return flags
