"""What the whole device draws in each state, from its profile and from what the user adds."""

from dataclasses import dataclass

from tlscost.analysis.predict.deployment import PowerSettings
from tlscost.analysis.predict.devices.device import Device, clock_text
from tlscost.analysis.predict.devices.profile import Figure
from tlscost.text.ranges import ZERO, Range, largest

RADIO, WAKING, JOINING = "the radio", "waking", "joining the network"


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


def no_cpu_current(device: Device) -> str:
    return (
        f"the profile has no current for the CPU at {clock_text(device.clock_hz)}; "
        "add it to a copy, under power.cpu_current"
    )


def _computing(cpu: Range, listening: Range, listens: bool | None) -> Range:
    """Whether the radio dozes meanwhile is up to its power saving, and to how long a step is."""
    most = largest([cpu, listening])
    if listens is None:
        return Range(cpu.low, (cpu.typical + most.typical) / 2, most.high)
    return most if listens else cpu


def _value(figure: Figure | None) -> Range | None:
    return figure.value if figure else None
