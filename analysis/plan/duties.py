"""What a design's figures ask of the server, and of the firmware beyond its TLS settings."""

from collections.abc import Iterator, Sequence
from math import ceil

from tlscost.analysis.plan.design import MUTUAL, PSK
from tlscost.analysis.plan.outcome import Contender
from tlscost.analysis.predict.applications import Coap, Mqtt
from tlscost.analysis.predict.connection_modes import CONNECTION_ID, KEPT, RESUMED
from tlscost.emit.prose import key_of
from tlscost.emit.settings import Settings, settings_of
from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.store.conditions import FRAGMENT_SIZES
from tlscost.text.ranges import SECONDS, stated
from tlscost.tls.libraries import buffer_bytes
from tlscost.tls.protocols import PROTOCOL_NAMES
from tlscost.tls.soundness import LEAST_PSK_BYTES, labels

SERIALIZATION = "MBEDTLS_SSL_CONTEXT_SERIALIZATION"
_MOST_MQTT_KEEP_ALIVE_S = 2**16 - 1
# Assumed, for an allocator's headers and gaps.
_HEAP_MARGIN = 1.25


def settings_for(best: Contender) -> Settings:
    suites = {best.cell.suite: labels(best.risks)}
    return settings_of(best.cpu.data.manifest, best.cell, suites, ("client",))


def stays_on_wifi(best: Contender) -> bool:
    """With the chip's own radio, on a battery."""
    is_own = not best.design.use.power.radio and best.design.has_battery
    return is_own and not best.cycle.sleeps


def saves_connection(best: Contender) -> bool:
    """Deep sleep may lose the RAM that holds it. In PSM only the modem sleeps so deeply."""
    is_cellular = best.design.use.power.cellular is not None
    return best.mode.name == CONNECTION_ID and best.cycle.sleeps and not is_cellular


def reserved_heap_bytes(members: Sequence[Contender]) -> int:
    """For a heap of TLS's own, with all of these connections open."""
    return 1024 * ceil(_HEAP_MARGIN * sum(each.heap_bytes for each in members) / 1024)


def between_full_handshakes(best: Contender) -> str:
    share = best.cycle.reconnection_share
    return (
        f"for {stated(best.design.use.schedule.interval_s / share, SECONDS)}"
        if share
        else "for ever"
    )


def _silence_s(best: Contender) -> float:
    schedule = best.cycle.use.schedule
    return (schedule.keep_alive_s if best.cycle.keep_alives else None) or schedule.interval_s


def of_server(best: Contender) -> Iterator[str]:
    settings, cell, mode = settings_for(best), best.cell, best.mode.name
    suite = cell.suite
    alias = f" (OpenSSL: {suite.openssl_name})" if suite.openssl_name != suite.name else ""
    group = f", with the group {cell.group}" if cell.group else ""
    yield f"accept {suite.name}{alias} in {PROTOCOL_NAMES[cell.protocol]}{group}"
    if best.design.auth == PSK:
        yield f"keep a random key of at least {LEAST_PSK_BYTES} bytes for each device's identity"
    else:
        yield f"have a certificate with {key_of(settings, 'server')}"
    if best.design.auth == MUTUAL:
        yield f"require the device's certificate, which has {key_of(settings, 'client')}"
    if mode == RESUMED:
        yield f"resume a session by {cell.resume}, {between_full_handshakes(best)}"
    if mode == CONNECTION_ID:
        yield (
            f"give each device a connection id (RFC 9146) of {settings.connection_id_bytes} bytes, "
            f"keep its connection {between_full_handshakes(best)}, and answer to the address of "
            "its latest record. It can reach the device only just after a report"
        )
    if mode == KEPT:
        yield f"keep a connection that is silent for {stated(_silence_s(best), SECONDS)}"


def of_firmware(best: Contender) -> Iterator[str]:
    use, mode = best.cycle.use, best.mode.name
    application, cellular = use.payload.application, use.power.cellular
    if mode == KEPT:
        seconds, pings = ceil(_silence_s(best)), best.cycle.keep_alives
        how = f"and ping only after {seconds} s of silence" if pings else "without pings"
        yield f"keep the connection, {how}"
        if isinstance(application, Mqtt) and seconds >= _MOST_MQTT_KEEP_ALIVE_S:
            yield "turn MQTT's keep-alive off"
        elif isinstance(application, Mqtt):
            yield f"set MQTT's keep-alive to {'' if pings else 'more than '}{seconds} s"
    if mode == CONNECTION_ID:
        yield "keep the DTLS connection while it sleeps, and send no close_notify"
        if saves_connection(best):
            yield (
                "if sleep loses its RAM, save that connection before each sleep, as "
                f"mbedtls_ssl_context_save() does with {SERIALIZATION}, "
                "and never load one copy twice: that repeats a nonce"
            )
    if mode in (KEPT, CONNECTION_ID):
        yield "make a new handshake when the server no longer answers"
    if mode == RESUMED and best.cycle.sleeps and not cellular:
        yield "keep the session in memory that lasts through sleep"
    if isinstance(application, Mqtt) and use.payload.reply_bytes:
        yield "subscribe once, and connect without a clean session from then on"
    build = best.cpu.data.manifest.build
    in_bytes = buffer_bytes(build.limits, "IN") or FULL_RECORD_BYTES
    can_ask = "MBEDTLS_SSL_MAX_FRAGMENT_LENGTH" in build.configuration and not best.cell.is_tls13
    if can_ask and min(FRAGMENT_SIZES) <= in_bytes < FULL_RECORD_BYTES:
        size = max(each for each in FRAGMENT_SIZES if each <= in_bytes)
        yield f"ask for records of {size} bytes, with mbedtls_ssl_conf_max_frag_len()"
    block_bytes = Coap.block_bytes(use.payload.record_bytes)
    longest_bytes = max(use.payload.request_bytes, use.payload.reply_bytes)
    if isinstance(application, Coap) and longest_bytes > block_bytes:
        yield f"send, and ask for, CoAP blocks of {block_bytes} bytes (RFC 7959)"
    if cellular:
        yield f"ask the network for PSM, with an active time of {cellular.active_s:g} s"
        if cellular.is_released_early:
            yield "ask for release assistance with the last packet of each report"
    if stays_on_wifi(best) and use.power.light_sleep:
        yield "turn on automatic light sleep, with esp_pm_configure() under ESP-IDF"
