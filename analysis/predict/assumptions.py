"""What a prediction takes for granted, in words, each with the flag that changes it."""

from tlscost.analysis.predict.connection_modes import Prediction, modes_of
from tlscost.analysis.predict.deployment import Battery, Deployment, Network, Payload, Schedule
from tlscost.analysis.predict.devices.profile import Device, Figure
from tlscost.analysis.predict.energy import JOINING, WAKING, Draw, draw_of
from tlscost.analysis.predict.record_limits import RecordLimits
from tlscost.analysis.predict.time_source import TimeSource
from tlscost.metrics import FULL_RECORD_BYTES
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


def network_text(network: Network) -> str:
    text = (
        f"a round trip of {stated(network.round_trip_s, SECONDS)} (--rtt) at "
        f"{stated(network.bits_per_s, RATES)} (--rate), without loss"
    )
    window, segment_bytes = network.window_segments, network.segment_bytes
    if (window, segment_bytes) != (Network.window_segments, Network.segment_bytes):
        text += f", in segments of {segment_bytes:,} bytes, of which TCP has {window} in flight"
    if network.extra_header_bytes:
        text += f", {network.extra_header_bytes} more bytes of headers"
    if network.server_s.high:
        text += f", and the server takes {stated(network.server_s, SECONDS)}"
    return text


def basis_lines(cpu: TimeSource, network: Network) -> list[str]:
    """For a short answer: the device, the network, and how far to trust a time."""
    return [
        f"Predicted, not measured: {cpu.device.short_text}, {short_network_text(network)}.",
        cpu.trust[0],
    ]


def short_network_text(network: Network) -> str:
    rtt, rate = stated(network.round_trip_s, SECONDS), stated(network.bits_per_s, RATES)
    return f"{rtt} round trip (--rtt), {rate} (--rate)"


def assumptions(predictions: list[Prediction], device: Device, use: Deployment) -> list[str]:
    lines = []
    if any(each.cell.suite.has_certificate and each.cell.level != OWN for each in predictions):
        lines.append(_SHORT_CHAIN)
    lines += [
        f"Network: {network_text(use.network)}.",
        f"Reports: {payload_text(use.payload)}, every "
        f"{stated(use.schedule.interval_s, SECONDS)} (--interval). A month has 30 days.",
        f"Between reports: {_rest_text(use.schedule)}.",
        "Resumption: the server accepts it every time.",
        f"Battery: {battery_text(use.battery)}.",
    ]
    if draw := draw_of(device, use.power):
        lines += _power_lines(draw, device, use)
    return lines


def cautions(predictions: list[Prediction], cpu: TimeSource, use: Deployment) -> list[str]:
    """What the figures leave out, and why some are blank."""
    modes = modes_of(predictions)
    cycles = [mode.cycle for mode in modes if mode.cycle]
    suites = dict.fromkeys(each.cell.suite for each in predictions)
    lines = [f"{suite.name}: {suite.warning}." for suite in suites if suite.warning]
    if cpu.data.manifest.default_peer == "client":
        lines.append(
            "These figures are NOT your build's: they are a client's, and it has none. "
            "`recommend --device` with --optimize-for server predicts a server's time."
        )
    for protocol in dict.fromkeys(each.cell.protocol for each in predictions):
        limits, sizes = RecordLimits(cpu.data.manifest, protocol), use.payload.sizes
        said = map(_sentence, [*limits.conditions(sizes), *limits.assumptions(sizes)])
        lines += [line for line in said if line not in lines]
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
    lives = filter(None, (cycle.life_s for cycle in cycles))
    if not use.battery.yearly_loss_share and any(life.high > _SHELF_LIFE_S for life in lives):
        lines.append("Over years a battery also drains by itself; --self-discharge allows for it.")
    gaps: dict[str, list[str]] = {}
    for mode in modes:
        for reason in mode.remarks(cpu.device):
            gaps.setdefault(reason, []).append(mode.title)
    for reason, titles in gaps.items():
        lines.append(_sentence(f"{', '.join(dict.fromkeys(titles))}: {reason}"))
    return lines


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def payload_text(payload: Payload) -> str:
    is_split = payload.record_bytes < min(max(payload.sizes.values()), FULL_RECORD_BYTES)
    writes = f", in writes of {payload.record_bytes:,}" if is_split else ""
    request = counted(payload.request_bytes, "byte")
    return f"{request} (--bytes) and {payload.reply_bytes:,} back (--reply-bytes){writes}"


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
    share = battery.yearly_loss_share
    loss = f", losing {100 * share:g}% a year" if share else ""
    return (
        f"{plain_number(round(battery.capacity.amount / size, 6))} {unit} (--battery), "
        f"{100 * battery.usable_share:g}% of it usable (--usable){loss}"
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
    if phases:
        lines.append(f"After sleep: {'; '.join(phases)}.")
    figures = _figures_in_use(device, use)
    if device.has_unlisted_clock and device.cpu_current:
        lines.append(f"The CPU's current: {device.cpu_current.source}")
    # A mode of power saving, or a board's own parts, move these tenfold.
    for name, state in (("associated_current", "associated"), ("sleep_current", "asleep")):
        if figure := figures.get(name):
            lines.append(f"The current while {state}: {figure.source}")
    if guesses := [name for name, figure in figures.items() if figure.is_assumed]:
        lines.append(f"Assumed in the profile: {', '.join(guesses)}.")
    return lines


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
