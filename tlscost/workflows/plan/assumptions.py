"""Finds the assumptions that matter most to a design, by predicting it again without each."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tlscost.analysis.plan.design import ProductBudget
from tlscost.analysis.plan.duties import between_full_handshakes
from tlscost.analysis.plan.outcome import LATENCY, LIFE, Contender, evaluate
from tlscost.analysis.predict.connection_modes import CONNECTION_ID, FULL, KEPT
from tlscost.analysis.predict.sessions import WINDOW
from tlscost.text.ranges import AMPERES, LIVES, RATES, SECONDS, TIMES, figure_text, stated
from tlscost.workflows.plan.designs import Proposal

_SHOWN = 3
# What a regulator and a sensor or two may add.
_BOARD_A = 25e-6


class _WhatIf(NamedTuple):
    key: str
    assumed: str
    value: object
    words: str  # for that value
    assumed_key: str = ""  # if another one holds what is assumed


def most_important(proposal: Proposal, best: Contender) -> list[str]:
    """Each names its key, and says what the ranked figure would be otherwise."""
    design = replace(
        best.design,
        suites=(best.cell.suite,),
        protocols=(best.cell.protocol,),
        modes=(FULL, *best.design.modes),
        budget=ProductBudget(),
    )
    changes = []
    for each in _what_ifs(proposal, best):
        use = proposal.use_with({each.key: each.value})
        candidates = evaluate(replace(design, use=use), best.cpu).candidates
        # The firmware stays in its connection mode, unless that no longer works.
        same = [c for c in candidates if c.mode.name == best.mode.name]
        if other := min(same or candidates, key=lambda c: c.cost, default=None):
            changes.append((each, replace(other, others=best.others)))
    changes.sort(key=lambda pair: -abs(math.log(max(pair[1].cost, 1e-12) / max(best.cost, 1e-12))))
    return [
        f"{each.assumed} ({each.assumed_key or each.key}). {each.words}: {_ranked_text(other)}."
        for each, other in changes[:_SHOWN]
    ]


def _ranked_text(candidate: Contender) -> str:
    if candidate.life_s:
        return f"{LIFE} {figure_text(candidate.life_s.typical, LIVES, 2)}"
    return f"{LATENCY} {figure_text(candidate.cycle.session.latency_s.typical, TIMES, 2)}"


def _doubled(key: str, sentence: str, value: float, units: dict[str, float], unit: str) -> _WhatIf:
    now, then = (stated(each, units) for each in (value, 2 * value))
    return _WhatIf(key, sentence.format(now), f"{2 * value:.4e}{unit}", f"With {then}")


def _what_ifs(proposal: Proposal, best: Contender) -> Iterator[_WhatIf]:
    network, session = best.design.use.network, best.cycle.session
    rate, loss = network.bits_per_s.typical, 100 * network.loss.typical
    yield _doubled("link.rtt", "A round trip takes {}", network.round_trip_s.typical, SECONDS, "s")
    half = f"With {stated(rate / 2, RATES)}"
    yield _WhatIf(
        "link.rate", f"The link carries {stated(rate, RATES)}", f"{rate / 2:e}bit/s", half
    )
    worse = min(loss + 5, 30)
    yield _WhatIf("link.loss", f"The link loses {loss:g}% of packets", worse, f"With {worse:g}%")
    if session.limited_by == WINDOW:
        count = network.window_segments
        assumed = f"TCP's window is {count} segments"
        yield _WhatIf("link.window_segments", assumed, 2 * count, f"With {2 * count}")
    if best.life_s:
        yield from _of_battery(proposal, best)


def _of_battery(proposal: Proposal, best: Contender) -> Iterator[_WhatIf]:
    cycle, use = best.cycle, best.design.use
    phases, cellular, name = cycle.phases, use.power.cellular, best.mode.name
    if cycle.draw and cycle.draw.joining and cycle.sleeps:
        what = "Waking from PSM" if cellular else "Joining the network"
        seconds = cycle.draw.joining.seconds.typical
        yield _doubled("link.join_time", f"{what} takes {{}}", seconds, SECONDS, "s")
    if asleep := phases.get("asleep"):
        amperes, key = asleep.amperes.typical, "power.sleep_current"
        if use.power.sleep_a:
            yield _doubled(key, "The board sleeps at {}", amperes, AMPERES, "A")
        else:
            assumed, board_a = (
                f"The bare chip sleeps at {stated(amperes, AMPERES)}",
                amperes + _BOARD_A,
            )
            yield _WhatIf(
                key, assumed, f"{board_a:.4e}A", f"On a board at {stated(board_a, AMPERES)}"
            )
    if "associated" in phases and not use.power.radio:
        is_on = use.power.light_sleep
        assumed = f"Automatic light sleep is {'on' if is_on else 'off'}, by CONFIG_PM_ENABLE"
        yield _WhatIf("power.light_sleep", assumed, not is_on, "Without it" if is_on else "With it")
    if cellular:
        stays = f"The radio stays on for {stated(cellular.connected_s, SECONDS)} after a report"
        is_early, key = cellular.is_released_early, "link.release_assistance"
        words = "Without it" if is_early else f"With {key}"
        yield _WhatIf(key, stays, not is_early, words, "" if is_early else "link.inactivity_timer")
        active_s = cellular.active_s + 60
        assumed = f"The network grants an active time of {cellular.active_s:g} s"
        yield _WhatIf(
            "link.active_time", assumed, f"{active_s}s", f"With {stated(active_s, SECONDS)}"
        )
    timeout_s, transport = cycle.session.transport.nat_timeout_s, cycle.session.transport.name
    if name == KEPT and timeout_s:
        key = f"link.{transport.lower()}_nat_timeout"
        assumed = f"The NAT keeps an idle connection for {stated(timeout_s, SECONDS)}"
        yield _WhatIf(key, assumed, f"{timeout_s / 2}s", f"With {stated(timeout_s / 2, SECONDS)}")
    if name != FULL:
        what = "knows the connection" if name in (KEPT, CONNECTION_ID) else "resumes"
        interval_s, until = use.schedule.interval_s, between_full_handshakes(best)
        words = "With a full handshake each time"
        yield _WhatIf("traffic.reconnect", f"The server {what} {until}", f"{interval_s}s", words)
    if "power.usable" not in proposal.keys:
        yield _WhatIf("power.usable", "All of the battery is usable", 80, "With 80%")
