"""What a device draws in each state, and what reporting at an interval takes from its battery."""

from dataclasses import dataclass
from math import ceil

from tlscost.analysis.predict.deployment import Deployment, PowerSettings
from tlscost.analysis.predict.devices.profile import Device, Figure, clock_text
from tlscost.analysis.predict.sessions import Session
from tlscost.text.quantities import MONTH_S, YEAR_S
from tlscost.text.ranges import SECONDS, ZERO, Range, largest, stated

RADIO, WAKING, JOINING = "the radio", "waking", "joining the network"
RECORDS = "the records"


@dataclass(frozen=True)
class Phase:
    seconds: Range
    amperes: Range

    @property
    def coulombs(self) -> Range:
        return self.seconds * self.amperes


@dataclass(frozen=True)
class Draw:
    """In amperes. None is unknown."""

    computing: Range
    sending: Range
    listening: Range
    associated: Range | None
    asleep: Range | None
    waking: Phase | None
    joining: Phase | None
    volts: Range | None
    has_radio: bool


def draw_of(device: Device, settings: PowerSettings) -> Draw | None:
    """None without the CPU's current at this clock, on which every state rests."""
    power, radio, cpu = device.profile.power, settings.radio, _value(device.cpu_current)
    if cpu is None:
        return None
    asleep = settings.sleep_a or _value(power.sleep_current)
    sending, listening = _value(power.send_current), _value(power.receive_current)
    associated = _value(power.associated_current)
    join_s, join_a = settings.join_s or _value(power.join_time), _value(power.join_current)
    if radio:
        # The profile's figures are those of the radio that this one replaces.
        sending, listening = cpu + radio.send_a, cpu + radio.receive_a
        associated = asleep and radio.idle_a and asleep + radio.idle_a
        join_s, join_a = settings.join_s, None
    elif associated and settings.sleep_a:
        # What the board adds to the chip's sleep, it adds here too.
        associated += settings.sleep_a.less(_value(power.sleep_current) or ZERO)
    has_radio = sending is not None and listening is not None
    if sending is None or listening is None:
        sending, listening, associated = cpu, cpu, asleep
    wake_s = settings.wake_s or _value(power.wake_time)
    return Draw(
        _computing(cpu, listening, settings.listens_while_computing),
        sending,
        listening,
        associated,
        asleep,
        Phase(wake_s, _value(power.wake_current) or cpu) if wake_s else None,
        Phase(join_s, join_a or listening) if join_s else None,
        Range.exactly(settings.volts) if settings.volts else _value(power.supply_voltage),
        has_radio,
    )


def _computing(cpu: Range, listening: Range, listens: bool | None) -> Range:
    """Whether the radio dozes meanwhile is up to its power saving, and to how long a step is."""
    most = largest([cpu, listening])
    if listens is None:
        return Range(cpu.low, (cpu.typical + most.typical) / 2, most.high)
    return most if listens else cpu


def _value(figure: Figure | None) -> Range | None:
    return figure.value if figure else None


@dataclass(frozen=True)
class Cycle:
    """One interval: a report, perhaps keep-alives, and rest. Energy needs a `draw`."""

    session: Session
    use: Deployment
    draw: Draw | None
    is_kept: bool = False
    keep_alive: Session | None = None

    @property
    def sleeps(self) -> bool:
        """Between reports, off the network."""
        return not self.is_kept and not self.use.schedule.stays_associated

    @property
    def keep_alives(self) -> int:
        """A report does as well as one."""
        schedule = self.use.schedule
        if self.keep_alive is None or schedule.keep_alive_s is None:
            return 0
        return ceil(round(schedule.interval_s / schedule.keep_alive_s, 9)) - 1

    @property
    def arrival(self) -> dict[str, Phase | None]:
        """What comes before each connection. None is unknown."""
        if not self.sleeps or self.draw is None:
            return {}
        return {WAKING: self.draw.waking, JOINING: self.draw.joining}

    @property
    def left_out(self) -> list[str]:
        unknown = [name for name, phase in self.arrival.items() if not phase]
        if self.session.lacks_records:
            unknown.append(RECORDS)
        return [RADIO, *unknown] if self.draw and not self.draw.has_radio else unknown

    @property
    def arrival_s(self) -> Range:
        return sum((phase.seconds for phase in self.arrival.values() if phase), ZERO)

    @property
    def awake_s(self) -> Range:
        """For one report, until the connection is closed."""
        return self.arrival_s + self.session.busy_s

    @property
    def busy_s(self) -> Range:
        pings = self.keep_alive.busy_s * self.keep_alives if self.keep_alive else ZERO
        return self.awake_s + pings

    @property
    def fits(self) -> bool:
        return self.busy_s.high <= self.use.schedule.interval_s

    @property
    def monthly_bytes(self) -> Range | None:
        pings = self.keep_alive.traffic.size_bytes * self.keep_alives if self.keep_alive else ZERO
        cycles = MONTH_S / self.use.schedule.interval_s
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
        rest = Phase(Range.exactly(self.use.schedule.interval_s).less(self.busy_s), amperes)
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
        return _charge(self.phases) / self.use.schedule.interval_s if self.resting_phases else None

    @property
    def life_s(self) -> Range | None:
        battery, amperes, volts = self.use.battery, self.mean_amperes, self.volts
        coulombs = Range.exactly(battery.capacity.amount)
        if amperes is None or not amperes.low or (battery.capacity.is_energy and volts is None):
            return None
        if battery.capacity.is_energy and volts:
            coulombs /= volts
        leak = coulombs * battery.yearly_loss_share / YEAR_S
        return coulombs * battery.usable_share / (amperes + leak)

    def gap(self, device: Device) -> str:
        """Why some of its figures are unknown, if any are."""
        if not self.fits:
            extra = " with its keep-alives" if self.keep_alives else ""
            if self.arrival_s.high:
                extra += " with waking and joining"
            interval = f"--interval {stated(self.use.schedule.interval_s, SECONDS)}"
            return f"it may take longer{extra} than {interval}, so it has no monthly figures"
        if self.draw is None:
            return (
                f"the profile has no current for the CPU at {clock_text(device.clock_hz)}; "
                "add it to a copy, under power.cpu_current"
            )
        if self.resting_phases is None:
            if self.sleeps or self.draw.asleep is None:
                return "the current in sleep is unknown; --sleep-current gives it"
            fix = (
                "--radio-idle gives it" if self.use.power.radio else "add power.associated_current"
            )
            return f"the current of staying on the network is unknown; {fix}"
        return "" if self.volts else "the supply's voltage is unknown; --voltage gives it"


def _phases(session: Session, draw: Draw) -> dict[str, Phase]:
    return {
        "computing": Phase(session.cpu_s, draw.computing),
        "sending": Phase(session.sending_s, draw.sending),
        "listening": Phase(session.listening_s, draw.listening),
    }


def _charge(phases: dict[str, Phase]) -> Range:
    return sum((phase.coulombs for phase in phases.values()), ZERO)
