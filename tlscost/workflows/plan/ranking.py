"""Predicts each design, tunes a build for those that need one, and ranks them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tlscost.analysis.plan.duties import SERIALIZATION, saves_connection, settings_for
from tlscost.analysis.plan.outcome import (
    FLASH,
    HEAP,
    OWN,
    STOCK,
    TUNED,
    Contender,
    DesignOutcome,
    evaluate,
)
from tlscost.profiler.backends.registry import backend_named
from tlscost.store.tuning import Limits
from tlscost.workflows.plan.designs import Proposal
from tlscost.workflows.plan.firmware import ESP_IDF
from tlscost.workflows.plan.measuring import DesignResults, FittedBuild
from tlscost.workflows.plan.sdk_lines import sdk_lines


@dataclass(frozen=True)
class Ranked:
    proposals: list[Proposal]  # a design's, and then those of the designs that are always made
    outcome: DesignOutcome
    tuned: FittedBuild | None = None


def rank(proposals: Sequence[Proposal], results: DesignResults, *, tunes_all: bool) -> list[Ranked]:
    """Unless it `tunes_all`, it tunes no design that could not come first."""
    always = [each for each in proposals if each.design.is_always_made]
    groups = [
        [each, *(replace(other, firmware=each.firmware) for other in always)]
        for each in proposals
        if not each.design.is_always_made
    ]
    found = [Ranked(group, _outcome(group, results)) for group in groups]
    ranked: list[Ranked] = []
    for each in sorted(found, key=lambda each: each.outcome.rank[1]):
        if each.outcome.could_fit_if_tuned:
            is_beaten = not tunes_all and any(other.outcome.fits for other in ranked)
            each = _tuned(each, results, is_beaten=is_beaten)
        ranked.append(each)
    return sorted(ranked, key=lambda each: each.outcome.rank)


def _outcome(
    group: Sequence[Proposal], results: DesignResults, tuned: FittedBuild | None = None
) -> DesignOutcome:
    build = TUNED if tuned else STOCK if group[0].firmware.is_stock else OWN

    def of(proposal: Proposal, others: tuple[DesignOutcome, ...] = ()) -> DesignOutcome:
        design = proposal.design
        if design.obstacle:
            return DesignOutcome(design, obstacle=design.obstacle, others=others)
        with proposal.keys.reading():
            return replace(evaluate(design, results.open(proposal, tuned), others), build=build)

    return of(group[0], tuple(map(of, group[1:])))


def _tuned(ranked: Ranked, results: DesignResults, *, is_beaten: bool) -> Ranked:
    firmware, outcome = ranked.proposals[0].firmware, ranked.outcome
    remedy = ""
    if backend_named(firmware.build.library_name).why_not_tuned:
        remedy = "tlscost cannot tune this library"
    elif not firmware.may_tune:
        remedy = "tune = true would look for a smaller build"
    elif is_beaten:
        remedy = "not tuned, since a better design fits"
    if remedy:
        return replace(ranked, outcome=replace(outcome, remedy=remedy))

    bests = outcome.members
    group = [_only(*each) for each in zip(ranked.proposals, bests, strict=True)]
    limits = Limits(
        min(filter(None, (each.design.budget.flash_bytes for each in bests)), default=None),
        min(filter(None, (each.design.budget.heap_bytes for each in bests)), default=None),
    )
    shrinks_input = all(map(_has_small_records, group, bests))
    members = sorted(zip(group, bests, strict=True), key=lambda each: -each[1].heap_bytes)
    if any(map(saves_connection, bests)):
        defines = (*firmware.build.defines, (SERIALIZATION, ""))
        firmware = replace(firmware, build=replace(firmware.build, defines=defines))
    cells = [(replace(each, firmware=firmware), best.cell) for each, best in members]

    def fitted(most: Limits) -> tuple[FittedBuild, DesignOutcome]:
        with group[0].keys.reading():
            tuned = results.tune(cells, most, shrinks_input=shrinks_input)
        if ships_sdkconfig:
            lines = sdk_lines(bests, list(map(settings_for, bests)), tuned.sdk_options)
            tuned = tuned.as_sdkconfig(lines)
        return tuned, _outcome(group, results, tuned)

    # With a configuration of the user's, the lines are not all that the SDK would read.
    ships_sdkconfig = firmware.sdk == ESP_IDF and not firmware.build.config
    tuned, outcome = fitted(limits)
    if ships_sdkconfig and outcome.could_fit_if_tuned:
        # The search stopped at a header that fits, but the SDK's lines keep more modules.
        tuned, outcome = fitted(_tighter(limits, tuned, outcome))
    outcome = replace(outcome, before_tuning=ranked.outcome)
    if _overshoot_bytes(outcome, HEAP) and not shrinks_input and firmware.sdk != ESP_IDF:
        remedy = "even tuned; if the server sends only small records, set server.small_records"
    elif not outcome.fits:
        remedy = "even tuned"
    return Ranked(group, replace(outcome, remedy=remedy), tuned)


def _overshoot_bytes(outcome: DesignOutcome, name: str) -> int:
    misses = (miss for each in outcome.members for miss in each.misses if miss.name == name)
    return max((round(m.value.typical - m.limit) for m in misses if m.value and m.limit), default=0)


def _tighter(limits: Limits, tuned: FittedBuild, outcome: DesignOutcome) -> Limits:
    """The header must shrink by as much as the outcome is too large."""
    over = (_overshoot_bytes(outcome, name) for name in (FLASH, HEAP))
    triples = zip(limits, tuned.sizes, over, strict=False)
    return Limits(*(max(size - by, 1) if by else most for most, size, by in triples))


def _only(proposal: Proposal, best: Contender) -> Proposal:
    """A tuned build has one suite, and resumes only if that is its mode."""
    cell = best.cell
    design = replace(
        proposal.design,
        protocols=(cell.protocol,),
        suites=(cell.suite,),
        resumptions=() if cell.resume == "none" else (cell.resume,),
    )
    return replace(proposal, design=design)


def _has_small_records(proposal: Proposal, best: Contender) -> bool:
    """A datagram bounds a record. Under ESP-IDF, the lines to ship keep the whole buffer."""
    if proposal.firmware.sdk == ESP_IDF:
        return False
    said = proposal.keys.value("server.small_records")
    return best.cell.is_dtls if said is None else bool(said)
