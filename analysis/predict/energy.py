"""What reporting at an interval takes from a battery, and from a data plan."""

from dataclasses import dataclass
from math import ceil

from tlscost.analysis.predict.deployment import Battery, Schedule
from tlscost.analysis.predict.power import JOINING, RADIO, WAKING, Draw, Phase
from tlscost.analysis.predict.sessions import Session
from tlscost.text.quantities import MONTH_S, YEAR_S
from tlscost.text.ranges import ZERO, Range


@dataclass(frozen=True)
class Cycle:
    """One interval: a report, perhaps keep-alives, and rest. Energy needs a `draw`."""

    session: Session
    schedule: Schedule
    draw: Draw | None
    is_kept: bool = False
    keep_alive: Session | None = None

    @property
    def sleeps(self) -> bool:
        """Between reports, off the network."""
        return not self.is_kept and not self.schedule.stays_associated

    @property
    def keep_alives(self) -> int:
        """A report does as well as one."""
        if self.keep_alive is None or self.schedule.keep_alive_s is None:
            return 0
        return ceil(round(self.schedule.interval_s / self.schedule.keep_alive_s, 9)) - 1

    @property
    def arrival(self) -> dict[str, Phase | None]:
        """What comes before each connection. None is unknown."""
        if not self.sleeps or self.draw is None:
            return {}
        return {WAKING: self.draw.waking, JOINING: self.draw.joining}

    @property
    def left_out(self) -> list[str]:
        lacks_radio = self.draw is not None and not self.draw.has_radio
        return [RADIO] * lacks_radio + [name for name, phase in self.arrival.items() if not phase]

    @property
    def arrival_s(self) -> Range:
        return sum((phase.seconds for phase in self.arrival.values() if phase), ZERO)

    @property
    def awake_s(self) -> Range:
        """For one report, until the connection is closed."""
        return self.arrival_s + _busy_seconds(self.session)

    @property
    def busy_s(self) -> Range:
        pings = _busy_seconds(self.keep_alive) * self.keep_alives if self.keep_alive else ZERO
        return self.awake_s + pings

    @property
    def fits(self) -> bool:
        return self.busy_s.high <= self.schedule.interval_s

    @property
    def monthly_bytes(self) -> Range | None:
        pings = self.keep_alive.traffic.size_bytes * self.keep_alives if self.keep_alive else ZERO
        cycles = MONTH_S / self.schedule.interval_s
        return (self.session.traffic.size_bytes + pings) * cycles if self.fits else None

    @property
    def report_phases(self) -> dict[str, Phase]:
        if self.draw is None:
            return {}
        known = {name: phase for name, phase in self.arrival.items() if phase}
        return known | _phases(self.session, self.draw)

    @property
    def report_coulombs(self) -> Range | None:
        return _charge(self.report_phases) if self.draw else None

    @property
    def volts(self) -> Range | None:
        return self.draw.volts if self.draw else None

    @property
    def report_joules(self) -> Range | None:
        coulombs, volts = self.report_coulombs, self.volts
        return coulombs * volts if coulombs and volts else None

    @property
    def resting_phases(self) -> dict[str, Phase] | None:
        """The rest of the interval. None if it has none, or if its current is unknown."""
        draw = self.draw
        amperes = (draw.asleep if self.sleeps else draw.associated) if draw else None
        if draw is None or amperes is None or not self.fits:
            return None
        pings = _phases(self.keep_alive, draw) if self.keep_alive and self.keep_alives else {}
        rest = Phase(Range.exactly(self.schedule.interval_s).less(self.busy_s), amperes)
        return {
            **{
                f"keep-alives, {name}": Phase(phase.seconds * self.keep_alives, phase.amperes)
                for name, phase in pings.items()
            },
            "asleep" if self.sleeps else "associated": rest,
        }

    @property
    def phases(self) -> dict[str, Phase]:
        """Those that are known."""
        return self.report_phases | (self.resting_phases or {})

    @property
    def mean_amperes(self) -> Range | None:
        return _charge(self.phases) / self.schedule.interval_s if self.resting_phases else None

    def life_s(self, battery: Battery) -> Range | None:
        amperes, volts = self.mean_amperes, self.volts
        coulombs = Range.exactly(battery.capacity.amount)
        if amperes is None or not amperes.low or (battery.capacity.is_energy and volts is None):
            return None
        if battery.capacity.is_energy and volts:
            coulombs /= volts
        leak = coulombs * battery.yearly_loss_share / YEAR_S
        return coulombs * battery.usable_share / (amperes + leak)


def _phases(session: Session, draw: Draw) -> dict[str, Phase]:
    return {
        "computing": Phase(session.cpu_s, draw.computing),
        "sending": Phase(session.sending_s, draw.sending),
        "listening": Phase(session.listening_s, draw.listening),
    }


def _busy_seconds(session: Session) -> Range:
    return session.cpu_s + session.sending_s + session.listening_s


def _charge(phases: dict[str, Phase]) -> Range:
    return sum((phase.coulombs for phase in phases.values()), ZERO)
