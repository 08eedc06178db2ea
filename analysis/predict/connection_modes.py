"""One configuration in the clear, with a full handshake, resumed, and kept open."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tlscost.analysis.data.frames import PeerMetric, derive_peers
from tlscost.analysis.data.messages import message_of
from tlscost.analysis.predict.configurations import Configuration, how_to_measure
from tlscost.analysis.predict.cpu_time import CpuTime
from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.energy import Cycle, draw_of
from tlscost.analysis.predict.sessions import (
    KEEP_ALIVE,
    kept_session,
    new_session,
    plain_session,
    transport_for,
)
from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.store.cell import Cell
from tlscost.text.ranges import SECONDS, ZERO, Range, largest, stated, time_text

PLAIN, FULL, RESUMED, KEPT = "plain", "full", "resumed", "kept"


@dataclass(frozen=True)
class Way:
    name: str
    cell: Cell  # the configuration, resumed as this way is
    transport: str
    cycle: Cycle | None = None
    status: str = "ok"
    reason: str = ""  # why it has no cycle, or a remark on the cell behind it
    steps: dict[str, Range] = field(default_factory=dict)  # the client's, in order

    @property
    def title(self) -> str:
        titles = {PLAIN: f"plain {self.transport}", FULL: "full handshake", KEPT: "kept open"}
        return titles.get(self.name, f"resumed by {self.cell.resume}")

    @property
    def has_handshake(self) -> bool:
        return self.name in (FULL, RESUMED)

    @property
    def longest_step(self) -> tuple[str, Range] | None:
        """Its message, and bounds that hold whichever step is the longest on the real chip."""
        if not self.steps:
            return None
        step = max(self.steps, key=lambda name: self.steps[name].typical)
        return message_of(step, self.cell), largest(self.steps.values())

    @property
    def messages(self) -> dict[str, list[Range]]:
        """The steps that work on each."""
        messages: dict[str, list[Range]] = {}
        for step, seconds in self.steps.items():
            messages.setdefault(message_of(step, self.cell), []).append(seconds)
        return messages


@dataclass(frozen=True)
class Prediction:
    cell: Cell
    ways: list[Way]


def predict(
    cpu: CpuTime, configuration: Configuration, use: Deployment, resumptions: Sequence[str] = ()
) -> Prediction:
    """Unless `resumptions` says otherwise, it resumes by ticket, or by id if only that was run."""
    cell = configuration.cell.replace(resume="none")
    transport, draw = transport_for(cpu, cell, use.link), draw_of(cpu.device, use.power)
    curves, payload = cpu.curves(cell), use.payload

    def unmeasured(name: str, resume: str, what: str) -> Way:
        reason = f"{what}; {how_to_measure(cpu.data, cell, resume)}"
        return Way(name, cell.replace(resume=resume), transport.name, None, "unsupported", reason)

    def connecting(name: str, resume: str) -> Way:
        measurement = configuration.by_resumption.get(resume)
        if measurement is None:
            return unmeasured(name, resume, "it was not run")
        way = Way(name, measurement.cell, transport.name)
        if measurement.status != "ok":
            return replace(way, status=measurement.status, reason=measurement.reason)
        derived = derive_peers({measurement.key: measurement}, cpu.metric)
        peers = {peer.labels["peer"]: peer for peer in derived if peer.costs and peer.resources}
        if peers.keys() != set(PEERS):
            return unmeasured(name, resume, "it was not run with both peers")
        if curves is None and not payload.is_empty:
            return unmeasured(name, resume, "its cipher's records were not run")
        return replace(
            way,
            cycle=Cycle(new_session(cpu, transport, peers, payload), use.schedule, draw),
            reason=cpu.data.remark(measurement.cell, "client", measurement.reason),
            steps=_steps(cpu, peers["client"]),
        )

    def kept() -> Way:
        if curves is None:
            return unmeasured(KEPT, "none", "its cipher's records were not run")
        # A keep-alive is answered at once.
        ping = replace(kept_session(cpu, transport, curves, KEEP_ALIVE), server_s=ZERO)
        session = kept_session(cpu, transport, curves, payload)
        cycle = Cycle(session, use.schedule, draw, is_kept=True, keep_alive=ping)
        return Way(KEPT, cell, transport.name, cycle)

    plain = Cycle(plain_session(transport, payload), use.schedule, draw)
    resumed = [each for each in resumptions or [_usual_resumption(configuration)] if each != "none"]
    return Prediction(
        cell,
        [
            Way(PLAIN, cell, transport.name, plain),
            connecting(FULL, "none"),
            *(connecting(RESUMED, each) for each in resumed),
            kept(),
        ],
    )


def require_room(predictions: list[Prediction], use: Deployment) -> None:
    """Refuses an interval that no way with TLS fits into. One that some miss leaves blanks."""
    ways = (way for each in predictions for way in each.ways if way.name != PLAIN)
    cycles = [(way.cycle, way.title) for way in ways if way.cycle]
    if cycles and not any(cycle.fits for cycle, _ in cycles):
        cycle, title = min(cycles, key=lambda each: each[0].busy_s.high)
        fix = "--keep-alive" if cycle.awake_s.high <= use.schedule.interval_s else "--interval"
        raise InputError(
            f"--interval {stated(use.schedule.interval_s, SECONDS)} is shorter than the "
            f"connection: the quickest way ({title}) takes {time_text(cycle.busy_s)}. "
            f"Choose a longer {fix}, fewer --bytes or a faster link."
        )


def _usual_resumption(configuration: Configuration) -> str:
    done = {how for how, each in configuration.by_resumption.items() if each.status == "ok"}
    return "id" if "id" in done and "ticket" not in done else "ticket"


def _steps(cpu: CpuTime, peer: PeerMetric) -> dict[str, Range]:
    steps: dict[str, Range] = {}
    for charge, seconds in cpu.charges(peer):
        steps[charge.step] = steps.get(charge.step, ZERO) + seconds
    return steps
