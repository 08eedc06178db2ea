"""The settings as lines of ESP-IDF's sdkconfig.defaults."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tlscost.emit import kconfig
from tlscost.emit.kconfig import Values, curve_option
from tlscost.emit.prose import Emitted, beware, cautions, duties, key_of, off_in_sdks, subjects
from tlscost.emit.settings import Settings
from tlscost.store.remarks import DYNAMIC_BUFFERS
from tlscost.tls.groups import GROUPS
from tlscost.tls.protocols import DTLS12, TLS13


@dataclass(frozen=True)
class IdfRelease:
    name: str
    mbedtls: str
    absent: tuple[str, ...]  # options of other releases
    debug_level: str  # its name for -Og
    takes_suites: bool  # whether esp_tls_cfg_t has a list of them
    has_tls12_always: bool = False
    lacking: tuple[str, ...] = ("ARIA", "NULL", "DES")  # ciphers


# By mbedTLS's major version.
RELEASES = {
    2: IdfRelease(
        "ESP-IDF 4.4",
        "2.28",
        ("MBEDTLS_SSL_PROTO_TLS1_3", "MBEDTLS_DHM_C", "MBEDTLS_ECP_FIXED_POINT_OPTIM"),
        "DEFAULT",
        takes_suites=False,
    ),
    3: IdfRelease(
        "ESP-IDF 5.5",
        "3.6",
        ("MBEDTLS_SSL_PROTO_TLS1", "MBEDTLS_SSL_PROTO_TLS1_1", "ESP_TLS_SERVER"),
        "DEBUG",
        takes_suites=True,
    ),
    4: IdfRelease(
        "ESP-IDF 6",
        "4",
        (
            *("MBEDTLS_SSL_PROTO_TLS1", "MBEDTLS_SSL_PROTO_TLS1_1", "ESP_TLS_SERVER"),
            *("MBEDTLS_POLY1305_C", "MBEDTLS_DES_C"),
            *(f"MBEDTLS_ECP_DP_SECP{c}_ENABLED" for c in ("192R1", "192K1", "224R1", "224K1")),
        ),
        "DEBUG",
        takes_suites=True,
        has_tls12_always=True,
        lacking=("NULL",),
    ),
}
HEADER_DIFFERS = (
    "The figures are those of mbedtls_config.h: the SDK has a fork of mbedTLS, accelerators, and "
    "more modules."
)
_PSK_OPTION = "ESP_TLS_PSK_VERIFICATION"
_KEY_EXCHANGE = "The key exchange."
_CURVES = [name for name, group in GROUPS.items() if group.agreement == "ECDH" and name != "x448"]


def sdkconfig(
    settings: Settings,
    tuned: Values | None = None,
    remarks: Sequence[str] = (),
    also: Sequence[Settings] = (),
) -> Emitted:
    """`tuned` are the options of a tuned build. They overrule those of the choice.

    `also` are the other connections that the firmware makes.
    """
    release, tuned, connections = RELEASES[settings.series], tuned or {}, [settings, *also]
    sections = kconfig.merged(_sections(each, release) for each in connections)
    values = {name: value for each in sections.values() for name, value in each.items()}
    sections["The tuned build."] = {n: v for n, v in tuned.items() if n not in values}
    values |= tuned
    sections = {
        title: {name: values[name] for name in each if name not in release.absent}
        for title, each in sections.items()
    }
    if values["MBEDTLS_SSL_PROTO_TLS1_2"] and values.get(_PSK_OPTION):
        # With another connection's TLS 1.2, that option would turn on plain PSK.
        values |= {_PSK_OPTION: False, "MBEDTLS_PSK_MODES": True}
        sections[_KEY_EXCHANGE] = {
            n: values[n] for n in (*sections[_KEY_EXCHANGE], "MBEDTLS_PSK_MODES")
        }
    said = (w for each in connections for w in (*cautions(each), *_cautions(each, release, values)))
    warnings = list(dict.fromkeys(said))
    others = [
        each
        for series, each in RELEASES.items()
        if each != release and kconfig.has_choice(series, settings)
    ]
    paragraphs = [
        # No option tells `--config` that these lines are not those of 5.5.
        *([f"tlscost: for {release.name}"] if settings.series == 4 else []),
        f"Settings from tlscost for {subjects(connections)}, on {release.name}, which has mbedTLS "
        f"{release.mbedtls}."
        + "".join(f" For {each.name}, use results of mbedTLS {each.mbedtls}." for each in others),
        "They belong in sdkconfig.defaults. An existing sdkconfig overrides that file, so delete "
        "it. They hold for the whole application, with its other connections, such as updates "
        "over HTTPS. BLE Mesh needs CCM, and provisioning with security 1 needs Curve25519.",
        *remarks,
        DYNAMIC_BUFFERS,
        *duties(connections, lambda each: map(each.renamed, _duties(each, release))),
        *beware(settings, warnings),
    ]
    return Emitted(kconfig.fragment(paragraphs, sections), warnings)


def _sections(settings: Settings, release: IdfRelease) -> dict[str, Values]:
    return {
        "The protocol.": _protocol(settings, release),
        _KEY_EXCHANGE: _key_exchange(settings, release),
        "The ciphers.": _ciphers(settings, release),
        "The curves. Wi-Fi needs P-256, and a chain from a public CA may need P-384.": _curves(
            settings
        ),
        "Resumption.": _resumption(settings),
    }


def _protocol(settings: Settings, release: IdfRelease) -> Values:
    protocol = settings.cell.protocol
    values = {
        "MBEDTLS_SSL_PROTO_TLS1": False,
        "MBEDTLS_SSL_PROTO_TLS1_1": False,
        "MBEDTLS_SSL_PROTO_TLS1_2": protocol != TLS13 or release.has_tls12_always,
        "MBEDTLS_SSL_PROTO_TLS1_3": protocol == TLS13,
        "MBEDTLS_SSL_PROTO_DTLS": protocol == DTLS12,
        "MBEDTLS_SSL_RENEGOTIATION": False,
    }
    needed = {
        "MBEDTLS_SSL_KEEP_PEER_CERTIFICATE": protocol == TLS13,
        "MBEDTLS_SSL_DTLS_CONNECTION_ID": settings.connection_id_bytes,
        "ESP_TLS_SERVER": protocol != DTLS12 and "server" in settings.sides,
    }
    return values | {name: True for name, is_needed in needed.items() if is_needed}


def _key_exchange(settings: Settings, release: IdfRelease) -> Values:
    suite = settings.cell.suite
    values = kconfig.tls13_modes(settings, "MBEDTLS_SSL_TLS1_3_KEXM_{}")
    # TLS 1.2 does not build without a key exchange.
    has_tls12 = settings.cell.protocol != TLS13 or release.has_tls12_always
    of_tls12 = kconfig.key_exchanges(settings, "MBEDTLS_KEY_EXCHANGE_{}", has_tls12=has_tls12)
    if suite.has_psk and not has_tls12:
        # This turns on each of TLS 1.2's exchanges with such a key, which go with that protocol.
        return values | {_PSK_OPTION: True} | {n: v for n, v in of_tls12.items() if "PSK" not in n}
    values |= {_PSK_OPTION: False, "MBEDTLS_PSK_MODES": suite.has_psk}
    if suite.agreement == "DH":
        values["MBEDTLS_DHM_C"] = True
    return values | of_tls12


def _ciphers(settings: Settings, release: IdfRelease) -> Values:
    """AES and GCM stay, for Wi-Fi, provisioning and a server's tickets."""
    words = settings.cipher_words
    values = {
        "MBEDTLS_GCM_C": True,
        "MBEDTLS_CCM_C": "CCM" in words,
        **{f"MBEDTLS_{n}_C": "CHACHA20" in words for n in ("CHACHA20", "POLY1305", "CHACHAPOLY")},
        "MBEDTLS_CAMELLIA_C": "CAMELLIA" in words,
        "MBEDTLS_DES_C": "3DES" in words,
    }
    if "ARIA" not in release.lacking:
        values["MBEDTLS_ARIA_C"] = "ARIA" in words
    return values | ({"MBEDTLS_RC4_ENABLED": True} if "RC4" in words else {})


def _curves(settings: Settings) -> Values:
    """Without a key agreement on one, the other curves do no harm."""
    if not settings.curves:
        return {}
    kept = dict.fromkeys([*kconfig.needed_curves(settings), "secp256r1"])
    order = sorted(_CURVES, key=lambda curve: curve not in kept)
    values = {curve_option(curve): curve in kept for curve in order}
    return values | ({"MBEDTLS_ECP_RESTARTABLE": True} if settings.restart_operations else {})


def _resumption(settings: Settings) -> Values:
    cell, sides = settings.cell, settings.sides
    has_esp_tls = cell.protocol != DTLS12
    # ESP-TLS hands a client its session only with tickets, even to resume by id.
    keeps = has_esp_tls and "client" in sides and cell.resume != "none"
    issues = settings.uses_tickets and "server" in sides
    values = {
        # Despite its name, a server needs this one too.
        "MBEDTLS_CLIENT_SSL_SESSION_TICKETS": keeps or settings.uses_tickets,
        "MBEDTLS_SERVER_SSL_SESSION_TICKETS": issues,
    }
    above = {"CLIENT": keeps, "SERVER": issues and has_esp_tls}
    return values | {f"ESP_TLS_{peer}_SESSION_TICKETS": True for peer, on in above.items() if on}


def _duties(settings: Settings, release: IdfRelease) -> Iterator[str]:
    cell = settings.cell
    left = "chooses between RSA and ECDSA" if settings.signature_schemes else "turns off AES-CBC"
    if settings.tls13_modes and cell.suite.has_psk:
        left = "turns off a suite of TLS 1.3"
    yield (
        f"keep to {kconfig.suite_ids(settings)} at run time, since no line here {left} or sets "
        "the size of AES's key. choose_tls_settings() does that, and sets the group. `tlscost "
        "plan --out` writes it, as does `recommend --emit c` with the same folder and flags"
    )
    if cell.protocol == DTLS12:
        yield "call mbedTLS itself, as the comment of that C says, since ESP-TLS has no DTLS"
        if cell.suite.has_psk:
            yield "set the pre-shared key with mbedtls_ssl_conf_psk()"
        if settings.connection_id_bytes:
            yield "ask for the connection id with choose_dtls_settings(), of the same C"
        return
    if "client" in settings.sides:
        yield from _duties_of_client(settings, release)
    if "server" in settings.sides:
        yield from _duties_of_server(settings)


def _duties_of_client(settings: Settings, release: IdfRelease) -> Iterator[str]:
    cell = settings.cell
    hook = (
        "with ESP-TLS, call that from a function of its own, set as crt_bundle_attach in "
        "esp_tls_cfg_t, which is handed the mbedtls_ssl_config while "
        "CONFIG_MBEDTLS_CERTIFICATE_BUNDLE is on; the MQTT and HTTP clients have that field too"
    )
    if release.takes_suites:
        hook += "; ciphersuites_list can set the suites alone"
    yield hook
    if cell.suite.has_certificate:
        yield (
            "in that function, which takes the place of cacert_buf, trust the server's CA with "
            "esp_crt_bundle_attach() or mbedtls_ssl_conf_ca_chain(), and leave skip_common_name "
            f"false; the server's certificate must hold {key_of(settings, 'server')}"
        )
        yield (
            "for the SDK's bundle of CAs, write that function as: static esp_err_t attach(void "
            "*conf) { return choose_tls_settings(conf) ? ESP_FAIL : esp_crt_bundle_attach(conf); }"
        )
    if cell.suite.has_psk and cell.protocol == TLS13 and not release.has_tls12_always:
        yield (
            "set the pre-shared key with mbedtls_ssl_conf_psk() in that function, or, if it has no "
            "such function, in psk_hint_key"
        )
    elif cell.suite.has_psk:
        yield "set the pre-shared key with mbedtls_ssl_conf_psk() in that function"
    if settings.shows_certificate("client"):
        yield f"set clientcert_buf and clientkey_buf, with {key_of(settings, 'client')}"
    if cell.resume != "none":
        when = "once it has read a reply" if cell.protocol == TLS13 else "after the handshake"
        yield f"call esp_tls_get_client_session() {when}, and pass that as client_session next time"


def _duties_of_server(settings: Settings) -> Iterator[str]:
    cell = settings.cell
    yield "as a server, call mbedTLS itself for that, since esp_tls_cfg_server_t takes no suites"
    if cell.suite.has_psk:
        yield "as a server, set the pre-shared key with mbedtls_ssl_conf_psk()"
    if cell.suite.has_certificate:
        yield f"as a server, have a certificate with {key_of(settings, 'server')}"
    if settings.shows_certificate("client"):
        yield "as a server, trust the clients' CA, and require their certificates"


def _cautions(settings: Settings, release: IdfRelease, values: Values) -> Iterator[str]:
    cell = settings.cell
    if off := off_in_sdks(settings):
        yield f"ESP-IDF has {off} off by default, and these lines turn that on."
    if not release.has_tls12_always:
        yield from kconfig.only_tls13(settings, values)
    yield from kconfig.unavailable(settings, "ESP-IDF", release.lacking)
    if cell.protocol == TLS13 and release.has_tls12_always:
        yield (
            f"{release.name} cannot leave out TLS 1.2, so that keeps one key exchange. A peer can "
            "choose it unless the application calls choose_tls_settings(), or sets tls_version to "
            "ESP_TLS_VER_TLS_1_3."
        )
    if values.get(_PSK_OPTION):
        yield (
            f"CONFIG_{_PSK_OPTION} is safe only while TLS 1.2 is off: there, it turns on plain PSK "
            "and RSA-PSK."
        )
    elif cell.suite.has_psk and cell.protocol != DTLS12:
        yield (
            f"Leave CONFIG_{_PSK_OPTION} off, and so do without psk_hint_key: it turns on plain "
            "PSK and the other exchanges of TLS 1.2 with such a key, whatever these lines say."
        )
    built = [curve for curve in _CURVES if values.get(curve_option(curve))]
    yield from kconfig.group_cautions(settings, built, settings.series)
    if cell.group == "x448":
        yield "ESP-IDF has no x448 among its options."
    if settings.series == 4 and settings.curves and "x25519" not in built:
        yield (
            "ESP-IDF 6.0 and 6.0.1 can leave out no curve but P-384, so there mbedTLS prefers "
            "x25519 unless the application sets the group."
        )
    if settings.max_fragment_bytes and cell.protocol != DTLS12:
        yield (
            "ESP-TLS never asks for a maximum fragment length. Shrink the input buffer only if "
            "your own code does, and the server honours it."
        )
    if cell.resume == "id" and cell.protocol != DTLS12 and "client" in settings.sides:
        yield "ESP-TLS asks for a ticket too, and a server that issues one resumes by that."
    yield from kconfig.date_caution(settings, is_checked=bool(values.get("MBEDTLS_HAVE_TIME_DATE")))
    out_buffer = "MBEDTLS_SSL_OUT_CONTENT_LEN"
    if any(map(settings.shows_certificate, settings.sides)) and out_buffer not in values:
        yield f"The device's own chain must fit CONFIG_{out_buffer}, which is 4096 by default."
