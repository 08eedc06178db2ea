"""What a prediction takes for granted, in words, each with the flag that changes it."""

from tlscost.analysis.predict.connection_modes import Prediction
from tlscost.analysis.predict.cpu_time import CpuTime
from tlscost.analysis.predict.deployment import Battery, Deployment, Link, Payload, Schedule
from tlscost.analysis.predict.devices.profile import Device, Figure
from tlscost.analysis.predict.energy import JOINING, WAKING, Draw, draw_of
from tlscost.analysis.predict.tables import remarks
from tlscost.text.formatting import counted
from tlscost.text.quantities import YEAR_S
from tlscost.text.ranges import AMPERES, RATES, SECONDS, plain_number, stated
from tlscost.tls.levels import OWN

_SHELF_LIFE_S = 3 * YEAR_S
_SHORT_CHAIN = (
    "Certificates: the server sends one. A public server's chain costs more; "
    "`tlscost run --chain` measures yours."
)
_WHILE_COMPUTING = {
    None: "its radio dozing or listening",
    True: "its radio listening",
    False: "its radio dozing",
}


def link_text(link: Link) -> str:
    server = f", and the server takes {stated(link.server_s, SECONDS)}" * bool(link.server_s.high)
    headers = f", {link.extra_header_bytes} more bytes of headers" * bool(link.extra_header_bytes)
    segments = (
        f", in segments of {link.segment_bytes:,} bytes, of which TCP has "
        f"{link.window_segments} in flight"
        if (link.window_segments, link.segment_bytes) != (Link.window_segments, Link.segment_bytes)
        else ""
    )
    return (
        f"a round trip of {stated(link.round_trip_s, SECONDS)} (--rtt) at "
        f"{stated(link.bits_per_s, RATES)} (--rate), without loss{segments}{headers}{server}"
    )


def assumptions(predictions: list[Prediction], device: Device, use: Deployment) -> list[str]:
    cells = [each.cell for each in predictions]
    is_made_up = any(cell.suite.has_certificate and cell.level != OWN for cell in cells)
    lines = [
        *[_SHORT_CHAIN] * is_made_up,
        f"Link: {link_text(use.link)}.",
        f"Reports: {payload_text(use.payload)}, every "
        f"{stated(use.schedule.interval_s, SECONDS)} (--interval). A month has 30 days.",
        f"Between reports: {_rest_text(use.schedule)}.",
        "Resumption: the server accepts it every time.",
        f"Battery: {battery_text(use.battery)}.",
    ]
    if draw := draw_of(device, use.power):
        lines += _power_lines(draw, device, use)
    return lines


def cautions(predictions: list[Prediction], cpu: CpuTime, use: Deployment) -> list[str]:
    """What the figures leave out, and why some are blank."""
    ways = [way for each in predictions for way in each.ways]
    cycles = [way.cycle for way in ways if way.cycle]
    suites = dict.fromkeys(each.cell.suite for each in predictions)
    lines = [f"{suite.name}: {suite.warning}." for suite in suites if suite.warning]
    if cpu.data.manifest.default_peer == "client":
        lines.append(
            "These figures are NOT your build's: they are a client's, and it has none. "
            "`recommend --device` with --optimize-for server predicts a server's time."
        )
    if any(cycle.draw and not cycle.draw.has_radio for cycle in cycles):
        lines.append(
            f"The profile {cpu.device.profile.name} has no radio, so energy and battery life "
            "LEAVE THE RADIO OUT, and it often takes the most. --radio-send, "
            "--radio-receive and --radio-idle give a radio's currents."
        )
    unknown = [
        f"{phase} ({flag})"
        for phase, flag in ((WAKING, "--wake-time"), (JOINING, "--join-time"))
        if any(phase in cycle.left_out for cycle in cycles)
    ]
    if unknown:
        lines.append(f"Left out of the energy, for want of a time: {' and '.join(unknown)}.")
    lives = filter(None, (cycle.life_s(use.battery) for cycle in cycles))
    if not use.battery.yearly_loss_share and any(life.high > _SHELF_LIFE_S for life in lives):
        lines.append("Over years a battery also drains by itself; --self-discharge allows for it.")
    gaps: dict[str, list[str]] = {}
    for way in ways:
        for reason in remarks(way, cpu, use):
            gaps.setdefault(reason, []).append(way.title)
    for reason, titles in gaps.items():
        named = ", ".join(dict.fromkeys(titles))
        lines.append(f"{named[0].upper()}{named[1:]}: {reason}.")
    return lines


def payload_text(payload: Payload) -> str:
    is_split = payload.record_bytes < max(payload.request_bytes, payload.reply_bytes)
    return (
        f"{counted(payload.request_bytes, 'byte')} (--bytes) and {payload.reply_bytes:,} back "
        f"(--reply-bytes){f', in writes of {payload.record_bytes:,}' * is_split}"
    )


def _rest_text(schedule: Schedule) -> str:
    period = schedule.keep_alive_s
    pings = f"a keep-alive every {stated(period, SECONDS)}" if period else "no keep-alives"
    rest = (
        "the device stays on the network"
        if schedule.stays_associated
        else "the device sleeps, and then wakes and joins the network (or --stay-associated)"
    )
    return f"{rest}. A kept connection stays on it and never drops, with {pings} (--keep-alive)"


def battery_text(battery: Battery) -> str:
    size, unit = (3600, "Wh") if battery.capacity.is_energy else (3.6, "mAh")
    loss = battery.yearly_loss_share
    return (
        f"{plain_number(round(battery.capacity.amount / size, 6))} {unit} (--battery), "
        f"{100 * battery.usable_share:g}% of it usable (--usable)"
        + f", losing {100 * loss:g}% a year"
        * bool(loss)
    )


def _power_lines(draw: Draw, device: Device, use: Deployment) -> list[str]:
    radio = _WHILE_COMPUTING[use.power.listens_while_computing]
    currents = {
        f"computing, {radio} (--while-computing)": draw.computing,
        "sending": draw.sending,
        "listening": draw.listening,
        "associated": draw.associated,
    }
    currents = currents if draw.has_radio else {"awake": draw.computing}
    currents["asleep (--sleep-current)"] = draw.asleep
    volts = f" at {stated(draw.volts, {'V': 1})}" if draw.volts else ""
    listed = (f"{stated(value, AMPERES)} {state}" for state, value in currents.items() if value)
    lines = [f"Currents{volts}: {'; '.join(listed)}."]
    arrival = {"waking (--wake-time)": draw.waking, "joining (--join-time)": draw.joining}
    phases = [
        f"{stated(phase.seconds, SECONDS)} at {stated(phase.amperes, AMPERES)} of {name}"
        for name, phase in arrival.items()
        if phase and not use.schedule.stays_associated
    ]
    lines += [f"After sleep: {'; '.join(phases)}."] * bool(phases)
    figures = _figures_in_use(device, use)
    # A mode of power saving, or a board's own parts, move these tenfold.
    for name, state in (("associated_current", "associated"), ("sleep_current", "asleep")):
        if figure := figures.get(name):
            lines.append(f"The current while {state}: {figure.source}")
    guesses = [name for name, figure in figures.items() if figure.is_assumed]
    return lines + [f"Assumed in the profile: {', '.join(guesses)}."] * bool(guesses)


def _figures_in_use(device: Device, use: Deployment) -> dict[str, Figure]:
    """Those of the profile's power that no flag replaces or makes needless."""
    power, stays = use.power, use.schedule.stays_associated
    unused = {
        "supply_voltage": power.volts,
        "sleep_current": power.sleep_a,
        "wake_time": stays or power.wake_s,
        "wake_current": stays,
        "join_time": stays or power.radio or power.join_s,
        "join_current": stays or power.radio,
        **dict.fromkeys(("send_current", "receive_current", "associated_current"), power.radio),
    }
    figures = {**vars(device.profile.power), "cpu_current": device.cpu_current}
    return {name: figure for name, figure in figures.items() if figure and not unused.get(name)}
