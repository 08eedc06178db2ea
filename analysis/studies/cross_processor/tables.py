"""The model's parameters, errors and predictions, as rows."""

import math
from collections.abc import Sequence

from tlscost.analysis.data.sections import Row, Section, Table, filled
from tlscost.analysis.studies.cross_processor.model import (
    INSTRUCTIONS,
    ISA,
    MULTIPLY,
    PARAMETERS,
    TIME,
    Check,
    Model,
    Processor,
    Sample,
    models,
    published,
)
from tlscost.errors import InputError
from tlscost.text.formatting import yes_no
from tlscost.text.ranges import Range, rounded

_ERRORS = ["rms_percent", "worst_percent", "held_out_rms_percent", "held_out_worst_percent"]
_FORMULAS = {
    TIME: "time = (a + b·blocks) / (clock · word bits), with a and b in cycles times bits.",
    INSTRUCTIONS: "instructions = (a + b·blocks) / word bits. Instructions are not time: "
    "these a and b are not the paper's.",
}
_HELD_OUT = (
    "A held-out error is that of a fit to the other platforms alone: expect it on a new processor."
)


def parameters(sample: Sample, terms: tuple[str, ...]) -> list[Section]:
    """The plain model and then, if any term can be fitted, the one with terms."""
    plain = _parameter_rows(sample, ())
    columns = list(plain[0])
    caption = f"{_FORMULAS[sample.unit]} {sample.source}\nErrors are relative. {_HELD_OUT}"
    if any(row["paper_a"] for row in plain):
        caption += (
            "\nThe paper's a and b are Table 4 of Venugopalan et al., which counts a cipher's "
            "message as one block, has its key's set-up in a, and ignores a hash's padding."
        )

    def section(rows: list[Row], *words: str) -> Section:
        table = Table.of(rows, columns)
        shown = ["algorithm", "block_bytes", *PARAMETERS, "paper_a", "paper_b", *_ERRORS]
        return Section(table, filled(table, shown), *words)

    sections = [section(plain, caption, "Clock and word width alone", "plain")]
    refined = [{**row, "paper_a": None, "paper_b": None} for row in _parameter_rows(sample, terms)]
    if any(row[name] is not None for row in refined for name in PARAMETERS[2:]):
        caption = (
            "A term adds to a or b on a core that has no multiplier, or is a CISC. It is blank "
            "where the algorithm does not multiply, or the platforms cannot tell it apart."
        )
        sections.append(section(refined, caption, f"With terms: {', '.join(terms)}", "terms"))
    return sections


def _parameter_rows(sample: Sample, terms: tuple[str, ...]) -> list[Row]:
    rows, is_time = [], sample.unit == TIME
    for model in models(sample.points, terms):
        paper_a, paper_b = published(model.algorithm.name) if is_time else (None, None)
        rows.append(
            {
                "algorithm": model.algorithm.name,
                "origin": "predicted",
                "unit": "cycle_bits" if is_time else "instruction_bits",
                "block_bytes": model.algorithm.block_bytes if "b" in model.fit.parameters else None,
                **{name: model.fit.parameters.get(name) for name in PARAMETERS},
                "paper_a": paper_a,
                "paper_b": paper_b,
                **_errors(model.checks),
            }
        )
    return rows


def _errors(checks: Sequence[Check]) -> Row:
    def summary(errors: list[float]) -> tuple[float | None, float | None]:
        if not errors:
            return None, None
        return math.sqrt(sum(x * x for x in errors) / len(errors)), max(errors, key=abs)

    held_out = [x for check in checks if (x := check.held_out_error_percent) is not None]
    figures = (*summary([check.error_percent for check in checks]), *summary(held_out))
    return {"points": len(checks), **dict(zip(_ERRORS, figures, strict=True))}


def _described(processor: Processor) -> Row:
    return {
        "word_bits": processor.word_bits,
        "mhz": processor.clock_hz and processor.clock_hz / 1e6,
        "multiply": yes_no(processor.has_multiply),
        "isa": "CISC" if processor.is_cisc else "RISC",
    }


def _caption(sample: Sample, terms: tuple[str, ...]) -> str:
    return f"{sample.source} Terms: {', '.join(terms) or 'none'}."


def _section(rows: list[Row], hidden: Sequence[str], caption: str) -> list[Section]:
    table = Table.of(rows, list(rows[0]))
    return [
        Section(table, filled(table, (name for name in rows[0] if name not in hidden)), caption)
    ]


def points(sample: Sample, terms: tuple[str, ...]) -> list[Section]:
    unit = sample.unit
    rows = [
        {
            "algorithm": model.algorithm.name,
            "platform": check.point.processor.name,
            **_described(check.point.processor),
            "size_bytes": check.point.size or None,
            "blocks": check.point.blocks,
            "origin": check.point.origin,
            unit: check.point.cost,
            f"predicted_{unit}": check.fitted,
            "error_percent": check.error_percent,
            f"held_out_predicted_{unit}": check.held_out,
            "held_out_error_percent": check.held_out_error_percent,
        }
        for model in models(sample.points, terms)
        for check in model.checks
    ]
    hidden = ("word_bits", "multiply", "isa", "origin", f"held_out_predicted_{unit}")
    return _section(rows, hidden, f"{_caption(sample, terms)}\n{_HELD_OUT}")


def platforms(sample: Sample, terms: tuple[str, ...]) -> list[Section]:
    checks: dict[Processor, list[Check]] = {}
    for model in models(sample.points, terms):
        for check in model.checks:
            checks.setdefault(check.point.processor, []).append(check)
    rows = [
        {"platform": processor.name, **_described(processor), **_errors(each)}
        for processor, each in checks.items()
    ]
    everything = [check for each in checks.values() for check in each]
    rows.append({"platform": "all", **_errors(everything)})
    return _section(rows, (), f"{_caption(sample, terms)}\nErrors are relative. {_HELD_OUT}")


def predictions(
    sample: Sample, terms: tuple[str, ...], processor: Processor, sizes: Sequence[int]
) -> list[Section]:
    if sample.unit == TIME and processor.clock_hz is None:
        raise InputError("a predicted time needs the processor's clock. Pass --clock, like 48MHz.")
    if sample.unit != TIME and processor.clock_hz is not None:
        raise InputError(
            "these results count instructions, which no clock turns into time. Leave out --clock; "
            "`tlscost table DIR --device NAME` predicts time from a device's profile."
        )
    rows = [
        _prediction(model, sample.unit, processor, size)
        for model in models(sample.points, terms)
        for size in (sizes if "b" in model.fit.parameters else _fitted_sizes(model))
    ]
    caption = (
        f"Predicted, not measured. {_caption(sample, terms)}\n"
        "low and high are as far off as a platform was when the fit left it out."
    )
    if sample.unit == INSTRUCTIONS:
        caption += " Instructions are not time."
    return _section(rows, list(_described(processor)), caption)


def _fitted_sizes(model: Model) -> list[int | None]:
    """Without a slope, the model knows one size."""
    size = model.checks[0].point.size.rpartition("-")[2]
    return [int(size) if size else None]


def _prediction(model: Model, unit: str, processor: Processor, size: int | None) -> Row:
    blocks = None if size is None else model.algorithm.blocks(size)
    cost = model.fit.cost(processor, blocks or 0)
    spread = model.spread(cost) if cost > 0 else None
    figures = rounded(spread or Range.exactly(max(cost, 0)))
    reasons = _doubts(model, processor, blocks or 0)
    if cost <= 0:
        reasons = ["the fit is below zero here; try --terms none"]
    elif spread is None:
        reasons.append("too few platforms for a range")
    return {
        "algorithm": model.algorithm.name,
        **_described(processor),
        "size_bytes": size,
        "blocks": blocks,
        "origin": "predicted",
        f"predicted_{unit}_low": spread and figures.low,
        f"predicted_{unit}": figures.typical or None,
        f"predicted_{unit}_high": spread and figures.high,
        "reason": "; ".join(reasons) or None,
    }


def _doubts(model: Model, processor: Processor, blocks: int) -> list[str]:
    """What the prediction assumes without any point to show it."""
    seen = [check.point.processor for check in model.checks]
    widths = [each.word_bits for each in seen]
    most_blocks = max(check.point.blocks for check in model.checks)
    is_new_isa = all(each.is_cisc != processor.is_cisc for each in seen)
    is_new_multiply = all(each.has_multiply != processor.has_multiply for each in seen)
    doubts = {
        "beyond the fitted word widths": not min(widths) <= processor.word_bits <= max(widths),
        f"fitted to {most_blocks} blocks at most": blocks > 2 * most_blocks,
        "no platform has this isa": ISA in model.terms and is_new_isa,
        "no platform is alike in multiply": (
            MULTIPLY in model.terms and model.algorithm.multiplies and is_new_multiply
        ),
    }
    return [doubt for doubt, holds in doubts.items() if holds]
