"""The page of `plan`. What is not folded away prints on one sheet."""

from collections.abc import Mapping, Sequence

from tlscost.analysis.data.sections import Row
from tlscost.analysis.plan.answer import (
    HEADINGS,
    PlanAnswer,
    build_text,
    mode_name,
    mode_text,
    suite_text,
    typical_text,
)
from tlscost.analysis.plan.design import CONNECTION_MODES
from tlscost.analysis.plan.outcome import FLASH, HEAP, LATENCY, Contender, DesignOutcome, preferred
from tlscost.analysis.predict import assumptions
from tlscost.analysis.predict.connection_modes import Prediction
from tlscost.analysis.report.opening import Opening, RankedRow, Ranking, Tile
from tlscost.analysis.report.rendering import render
from tlscost.text.formatting import counted
from tlscost.text.ranges import BYTES, TIMES, figure_text, scaled_text
from tlscost.tls.protocols import PROTOCOL_NAMES

# What a sheet has room for.
_MOST_DESIGNS, _MOST_WARNINGS, _MOST_OTHERS = 9, 3, 2
_SHORT_NAME, _MOST_WRAPPED = 36, 5
_LONGEST_LINE = 210
_LONGEST_REMARK = 100


def plan_page(
    answer: PlanAnswer, duties: Mapping[str, Sequence[str]], files: Mapping[str, str]
) -> str:
    """`duties` are lists under their titles, and `files` the texts of those to ship."""
    best = answer.first.best
    return render(
        "plan.html",
        title="TLS plan",
        product=answer.product_text,
        opening=_opening(answer),
        basis=answer.basis,
        lists={**duties, "All warnings and notes": [*answer.warnings, *answer.notes]},
        designs=[
            (each.design.name, _remark_on(each, answer), _modes(each)) for each in answer.outcomes
        ],
        choices=[(each.design.name, _configurations(each)) for each in _before_tuning(answer)],
        charge=_charge(best) if best and best.life_s else [],
        assumptions=[*map(answer.in_keys, _assumptions(best)), *answer.sources],
        files=files,
    )


def _opening(answer: PlanAnswer) -> Opening:
    first, best = answer.first, answer.first.best
    details = [f"{suite_text(best)} {mode_text(best)}"] if best else []
    for other in (each for each in first.members if each is not best):
        figures = {each.name: each for each in other.figures}
        latency = scaled_text(figures[LATENCY].value, figures[LATENCY].units)
        details.append(
            f"Also {other.design.name}: {other.cell.suite.name}, in a predicted {latency} and "
            f"{typical_text(figures[HEAP])} of heap."
        )
    details = details[: 1 + _MOST_OTHERS]
    if not first.fits:
        details.insert(0, _cut(f"In the way: {answer.in_the_way(first)}.", _LONGEST_LINE))
    warnings = [_cut(line, _LONGEST_LINE) for line in answer.warnings[:_MOST_WARNINGS]]
    if more := len(answer.warnings[_MOST_WARNINGS:]):
        warnings.append(f"And {counted(more, 'more warning')}, folded away below.")
    return Opening(
        lead="The design to ship:" if first.fits else "No design fits. The nearest is:",
        headline=first.design.name,
        is_good=first.fits,
        details=details,
        tiles=[
            Tile.of(HEADINGS[f.name], f, "emulated" if f.name in (HEAP, FLASH) else "predicted")
            for f in (best.figures if best else ())
            if f.value
        ],
        chart=_chart(answer),
        warnings=warnings,
        assumed=answer.assumed,
    )


def _chart(answer: PlanAnswer) -> Ranking:
    rows = []
    names_wrap = any(len(e.design.name) > _SHORT_NAME for e in answer.alternatives[:_MOST_DESIGNS])
    for outcome in answer.alternatives[: _MOST_WRAPPED if names_wrap else _MOST_DESIGNS]:
        best = outcome.best
        figure = (
            next((f for f in best.figures if f.name == answer.ranked_by), None) if best else None
        )
        remarks = [mode_name(best) if best else "", answer.in_keys("; ".join(outcome.in_the_way))]
        rows.append(
            RankedRow(
                outcome.design.name,
                _cut("; ".join(filter(None, remarks)), _LONGEST_REMARK),
                figure.value if figure else None,
                (scaled_text(figure.value, figure.units) if figure else None) or "",
                is_first=outcome is answer.first,
                fits=outcome.fits,
            )
        )
    count = len(answer.alternatives)
    which = "each design" if count == len(rows) else f"the first {len(rows)} of {count} designs"
    return Ranking(f"Predicted {answer.ranked_by} of {which}, with its range", rows)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}\u2026"


def _remark_on(outcome: DesignOutcome, answer: PlanAnswer) -> str:
    verdict = "It fits." if outcome.fits else f"In the way: {answer.in_the_way(outcome)}."
    if outcome.best is None:
        return verdict
    memory = (
        f"Its build is {build_text(outcome)}, with {outcome.best.stack_bytes:,} bytes of stack."
    )
    return f"{suite_text(outcome.best)} {memory} {verdict}"


def _modes(outcome: DesignOutcome) -> list[Row]:
    """The best of each."""
    rows: list[Row] = []
    for mode in CONNECTION_MODES:
        if candidates := [each for each in outcome.candidates if each.mode.name == mode]:
            best = outcome.best if outcome.best in candidates else preferred(candidates)
            assert best
            mark = " (chosen)" if best is outcome.best else ""
            texts = {
                HEADINGS[f.name]: typical_text(f)
                if f.name in (HEAP, FLASH)
                else scaled_text(f.value, f.units)
                for f in best.figures
            }
            rows.append({"Mode": mode_name(best) + mark, **texts})
    return [{name: row[name] for name in row if any(r[name] for r in rows)} for row in rows]


def _before_tuning(answer: PlanAnswer) -> list[DesignOutcome]:
    first = answer.first.before_tuning or answer.first
    return [each for each in (first, *first.others) if each.best]


def _configurations(outcome: DesignOutcome) -> list[Row]:
    """Each protocol and suite in the chosen connection mode, beside the choice."""
    best = outcome.best
    assert best
    rivals = (each for each in outcome.candidates if each.mode.name == best.mode.name)
    return [
        {
            "Protocol": PROTOCOL_NAMES[each.cell.protocol],
            "Suite": each.cell.suite.name,
            "Predicted cost": "chosen" if each is best else f"{each.cost / best.cost - 1:+.1%}",
            "First connection": scaled_text(each.connecting_s, TIMES),
            "Heap": figure_text(each.heap_bytes, BYTES, 3),
        }
        for each in sorted(rivals, key=lambda each: (each is not best, each.cost))
    ]


def _charge(best: Contender) -> list[Row]:
    shares = sorted(assumptions.charge_shares(best.cycle).items(), key=lambda each: -each[1])
    return [{"State": state, "Predicted share": f"{share:.1%}"} for state, share in shares]


def _assumptions(best: Contender | None) -> list[str]:
    if best is None:
        return []
    predictions = [Prediction(best.cell, [best.mode])]
    return [
        *assumptions.assumptions(predictions, best.cpu.device, best.design.use),
        *best.cpu.notes,
    ]
