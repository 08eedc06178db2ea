"""One configuration in the clear, with a full handshake, resumed, and kept open."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tlscost.analysis.data.frames import derive_peers
from tlscost.analysis.data.messages import message_of
from tlscost.analysis.predict.configurations import by_resumption, how_to_measure
from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.devices.profile import Device
from tlscost.analysis.predict.energy import Cycle, draw_of
from tlscost.analysis.predict.sessions import (
    KEEP_ALIVE,
    kept_session,
    new_session,
    plain_session,
    transport_for,
)
from tlscost.analysis.predict.time_source import TimeSource
from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.store.cell import Cell
from tlscost.text.ranges import SECONDS, ZERO, Range, largest, stated, time_text

PLAIN, FULL, RESUMED, KEPT = "plain", "full", "resumed", "kept"
_NO_RECORDS = "its cipher's records were not run"


@dataclass(frozen=True)
class ConnectionMode:
    name: str
    cell: Cell  # the configuration, resumed as in this mode
    transport: str
    cycle: Cycle | None = None
    status: str = "ok"
    reason: str = ""  # why it has no cycle, or a remark on the results behind it
    steps: dict[str, Range] = field(default_factory=dict)  # the client's, in order
    remedy: str = ""  # the end of `reason` that says how to measure what is missing

    @property
    def title(self) -> str:
        titles = {PLAIN: f"plain {self.transport}", FULL: "full handshake", KEPT: "kept open"}
        title = titles.get(self.name, f"resumed by {self.cell.resume}")
        return f"{title} (no records)" if self.cycle and self.cycle.session.lacks_records else title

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

    def remarks(self, device: Device) -> list[str]:
        """Why some of its figures are blank, and what its results say."""
        return list(filter(None, [self.cycle.gap(device) if self.cycle else "", self.reason]))


@dataclass(frozen=True)
class Prediction:
    cell: Cell
    modes: list[ConnectionMode]


def modes_of(predictions: list[Prediction], *names: str) -> list[ConnectionMode]:
    """With no names, all."""
    return [mode for each in predictions for mode in each.modes if not names or mode.name in names]


def predict(
    cpu: TimeSource, cell: Cell, use: Deployment, resumptions: Sequence[str] = ()
) -> Prediction:
    """Unless `resumptions` says otherwise, it resumes by ticket, or by id if only that was run."""
    cell, results = cell.replace(resume="none"), by_resumption(cpu.data, cell)
    transport, draw = transport_for(cpu, cell, use.network), draw_of(cpu.device, use.power)
    payload = use.payload

    def unmeasured(name: str, resume: str, what: str) -> ConnectionMode:
        remedy = how_to_measure(cpu.data, cell, resume)
        mode = ConnectionMode(name, cell.replace(resume=resume), transport.name)
        return replace(mode, status="unsupported", reason=f"{what}; {remedy}", remedy=remedy)

    def connecting(name: str, resume: str) -> ConnectionMode:
        measurement = results.get(resume)
        if measurement is None:
            return unmeasured(name, resume, "it was not run")
        mode = ConnectionMode(name, measurement.cell, transport.name)
        if measurement.status != "ok":
            return replace(mode, status=measurement.status, reason=measurement.reason)
        derived = derive_peers({measurement.key: measurement}, cpu.metric)
        peers = {peer.labels["peer"]: peer for peer in derived if peer.costs and peer.resources}
        if peers.keys() != set(PEERS):
            return unmeasured(name, resume, "it was not run with both peers")
        steps: dict[str, Range] = {}
        for step, _, seconds in cpu.entries(peers["client"]):
            steps[step] = steps.get(step, ZERO) + seconds
        session = new_session(cpu, transport, peers, payload)
        remarks = [cpu.data.remark(measurement.cell, "client", measurement.reason)]
        if session.lacks_records:
            mode = replace(mode, remedy=how_to_measure(cpu.data, cell, "none"))
            remarks.append(
                f"{_NO_RECORDS}, so the figures LEAVE OUT the time and bytes that TLS adds to the "
                f"data; {mode.remedy}"
            )
        reason = "; ".join(filter(None, remarks))
        return replace(mode, cycle=Cycle(session, use, draw), reason=reason, steps=steps)

    def kept() -> ConnectionMode:
        if cpu.curves(cell) is None:
            return unmeasured(KEPT, "none", _NO_RECORDS)
        # A keep-alive is answered at once.
        ping = replace(kept_session(cpu, transport, cell, KEEP_ALIVE), server_s=ZERO)
        session = kept_session(cpu, transport, cell, payload)
        cycle = Cycle(session, use, draw, is_kept=True, keep_alive=ping)
        return ConnectionMode(KEPT, cell, transport.name, cycle)

    plain = Cycle(plain_session(transport, payload), use, draw)
    done = {how for how, each in results.items() if each.status == "ok"}
    usual = "id" if "id" in done and "ticket" not in done else "ticket"
    resumed = [each for each in resumptions or [usual] if each != "none"]
    return Prediction(
        cell,
        [
            ConnectionMode(PLAIN, cell, transport.name, plain),
            connecting(FULL, "none"),
            *(connecting(RESUMED, each) for each in resumed),
            kept(),
        ],
    )


def require_room(predictions: list[Prediction], use: Deployment) -> None:
    """Refuses an interval that no mode with TLS fits into. One that some miss leaves blanks."""
    modes = modes_of(predictions, FULL, RESUMED, KEPT)
    cycles = [(mode.cycle, mode.title) for mode in modes if mode.cycle]
    if cycles and not any(cycle.fits for cycle, _ in cycles):
        cycle, title = min(cycles, key=lambda each: each[0].busy_s.high)
        fix = "--keep-alive" if cycle.awake_s.high <= use.schedule.interval_s else "--interval"
        raise InputError(
            f"--interval {stated(use.schedule.interval_s, SECONDS)} is shorter than the "
            f"connection: the quickest mode ({title}) takes {time_text(cycle.busy_s)}. "
            f"Choose a longer {fix}, fewer --bytes or a faster network."
        )
