"""The settings as C for wolfSSL, and why no SDK's options can hold them."""

import re
from collections.abc import Iterator

from tlscost.emit.c_text import function, heading, only_if, refusal
from tlscost.emit.prose import Emitted, cautions, key_of
from tlscost.emit.settings import Settings
from tlscost.tls.groups import GROUPS, is_hybrid
from tlscost.tls.protocols import DTLS13
from tlscost.tls.suites import Suite

_LICENCE = (
    "wolfSSL is under the GPL, version 3. Firmware that you ship with it must be so too, unless "
    "you buy its commercial licence."
)
_INCLUDES = (
    only_if("!defined(WOLFSSL_USER_SETTINGS)", "#include <wolfssl/options.h>")
    + "\n#include <wolfssl/ssl.h>"
)
_LONGEST_USUAL_ID = 10  # bytes
# Each table has macros of user_settings.h. One with NO_ in its name must not be defined.
_OF_CIPHER_WORDS = {
    "AES": "NO_AES",
    "GCM": "HAVE_AESGCM",
    "CCM": "HAVE_AESCCM",
    "CBC": "NO_AES_CBC HAVE_ENCRYPT_THEN_MAC",
    "CHACHA20": "HAVE_CHACHA HAVE_POLY1305",
    "CAMELLIA": "HAVE_CAMELLIA",
    "NULL": "HAVE_NULL_CIPHER",
    "SHA": "NO_SHA",
    "SHA384": "WOLFSSL_SHA384",
}
_OF_KEY_EXCHANGES = {"PSK": "WOLFSSL_STATIC_PSK", "RSA": "WOLFSSL_STATIC_RSA"}
_OF_CURVES = {
    "x25519": "HAVE_CURVE25519",
    "x448": "HAVE_CURVE448",
    "secp256r1": "HAVE_ECC NO_ECC256",
}


def c_source(settings: Settings) -> Emitted:
    warnings = [*cautions(settings), *_cautions(settings)]
    macros = dict.fromkeys(" ".join(_macros(settings)).split())
    blocks = [
        heading(settings, "wolfSSL 5.9", _duties(settings), [*warnings, _LICENCE]),
        _INCLUDES,
        "\n".join(map(_guard, macros)),
        *(_new_context(settings, side) for side in settings.sides),
        *_of_connection(settings),
    ]
    return Emitted("\n\n".join(blocks), warnings)


def no_kconfig(_: Settings) -> Emitted:
    why = (
        "Under ESP-IDF and Zephyr too, wolfSSL takes its options from user_settings.h. "
        "`--emit c` writes its calls, and checks each macro that they need."
    )
    return Emitted("", [why])


def _guard(macro: str) -> str:
    if "NO_" in macro:
        return refusal(f"defined({macro})", f"a build without {macro}")
    return refusal(f"!defined({macro})", macro)


def _macros(settings: Settings) -> Iterator[str]:
    """wolfSSL passes over a suite that it was built without, so most of these fail no call."""
    cell, suite = settings.cell, settings.cell.suite
    yield from (f"NO_WOLFSSL_{side.upper()}" for side in settings.sides)
    yield "WOLFSSL_TLS13" if cell.is_tls13 else "WOLFSSL_NO_TLS12"
    if not cell.is_tls13:
        yield _OF_KEY_EXCHANGES.get(suite.key_exchange, "")
    yield from (needs for word, needs in _OF_CIPHER_WORDS.items() if word in settings.cipher_words)
    for group in settings.curves:
        yield f"HAVE_SUPPORTED_CURVES {_OF_CURVES.get(GROUPS[group].curve or group, 'HAVE_ECC')}"
    keys = [*settings.keys_of("server"), *settings.keys_of("client")]
    has_rsa = "RSA" in suite.key_exchange or any(key.startswith("RSA") for key in keys)
    needed = {
        "WOLFSSL_DTLS": cell.is_dtls,
        "WOLFSSL_DTLS13": cell.protocol == DTLS13,
        "NO_PSK": suite.has_psk,
        "NO_CERTS": suite.has_certificate,
        "HAVE_ECC": suite.has_ec_key or any(key in GROUPS for key in keys),
        "NO_RSA": has_rsa,
        "WC_RSA_PSS": has_rsa and cell.is_tls13,
        "NO_DH": suite.agreement == "DH",
        "WOLFSSL_STATIC_DH": suite.has_static_ecdh,
        "WOLFSSL_HAVE_MLKEM WOLFSSL_PQC_HYBRIDS WOLFSSL_NO_ML_KEM_768": is_hybrid(cell.group),
        "WOLFSSL_DTLS_CH_FRAG": _splits_hello(settings),
        "WOLFSSL_DTLS_CID": settings.connection_id_bytes,
        "WOLFSSL_DTLS_MTU": settings.mtu_bytes,
        "HAVE_MAX_FRAGMENT": settings.max_fragment_bytes,
        "HAVE_SESSION_TICKET": settings.uses_tickets,
        "NO_SESSION_CACHE": cell.resume != "none",
    }
    yield from (macros for macros, is_needed in needed.items() if is_needed)


def _splits_hello(settings: Settings) -> bool:
    """A hybrid's key share does not fit one datagram with the rest."""
    return settings.cell.protocol == DTLS13 and is_hybrid(settings.cell.group)


def suite_name(suite: Suite) -> str:
    """wolfSSL's own. It knows IANA's names only in a build with its error strings."""
    if suite.is_tls13:
        return f"TLS13-{suite.cipher.replace('AES-', 'AES')}"
    return suite.openssl_name.replace("CCM8", "CCM-8") or suite.name


def _group_constant(group: str) -> str:
    return f"WOLFSSL_{'' if is_hybrid(group) else 'ECC_'}{group.upper()}"


def _new_context(settings: Settings, side: str) -> str:
    """It makes the context too, since only the method pins the version in every build."""
    method = re.sub(r"(D?TLS)1\.", r"wolf\1v1_", settings.cell.protocol.upper())
    suites = ':"\n    "'.join(map(suite_name, settings.suites))
    lines = [f'const char *suites =\n    "{suites}";']
    if groups := settings.curves:
        if len(groups) > 1:
            lines.append("/* Before TLS 1.3, this list must also hold the curve of each key. */")
        lines.append(f"int groups[] = {{{', '.join(map(_group_constant, groups))}}};")
    lines += [
        f"WOLFSSL_CTX *ctx = wolfSSL_CTX_new({method}_{side}_method());",
        "if (ctx == NULL) {\n    return NULL;\n}",
    ]
    if settings.verifies_certificate(side):
        mode = "" if side == "client" else " | WOLFSSL_VERIFY_FAIL_IF_NO_PEER_CERT"
        lines.append(f"wolfSSL_CTX_set_verify(ctx, WOLFSSL_VERIFY_PEER{mode}, NULL);")
    if side == "server" and settings.cell.is_tls13 and not settings.uses_tickets:
        lines.append(only_if("defined(HAVE_SESSION_TICKET)", "wolfSSL_CTX_no_ticket_TLSv13(ctx);"))
    failed = " ||\n    ".join(_failures(settings, side))
    lines += [f"if ({failed}) {{\n    wolfSSL_CTX_free(ctx);\n    return NULL;\n}}", "return ctx;"]
    return function(f"WOLFSSL_CTX *new_{side}_context(void)", lines)


def _failures(settings: Settings, side: str) -> Iterator[str]:
    """Each is a call, and the test that it failed."""

    def failed(name: str, *arguments: object, success: str = "WOLFSSL_SUCCESS") -> str:
        return f"wolfSSL_CTX_{name}({', '.join(map(str, ('ctx', *arguments)))}) != {success}"

    cell = settings.cell
    yield failed("set_cipher_list", "suites")
    if settings.curves:
        yield failed("set_groups", "groups", len(settings.curves))
    if settings.tls13_modes == ["PSK"]:
        yield failed("no_dhe_psk", success="0")
    elif "PSK_EPHEMERAL" in settings.tls13_modes:
        yield failed("only_dhe_psk", success="0")
    if settings.mtu_bytes:
        yield failed("dtls_set_mtu", settings.mtu_bytes)
    if side != "client":
        return
    if settings.uses_tickets and not cell.is_tls13:
        yield failed("UseSessionTicket")
    if size := settings.max_fragment_bytes:
        yield failed("UseMaxFragment", f"WOLFSSL_MFL_2_{size.bit_length() - 1}")
    if settings.dh_bits:
        yield failed("SetMinDhKey_Sz", settings.dh_bits)


def _for_each_connection(settings: Settings) -> list[str]:
    """The statements that no context can hold."""
    lines = []
    if _splits_hello(settings) and "server" in settings.sides:
        lines.append("/* A hybrid's hello takes two datagrams. This fails only in a client. */")
        lines.append("(void)wolfSSL_dtls13_allow_ch_frag(ssl, 1);")
    if size := settings.connection_id_bytes:
        calls = ("wolfSSL_dtls_cid_use(ssl)", f"wolfSSL_dtls_cid_set(ssl, id, {size})")
        failed = " ||\n    ".join(f"{call} != WOLFSSL_SUCCESS" for call in calls)
        lines.append(f"if ({failed}) {{\n    return -1;\n}}")
    return lines


def _of_connection(settings: Settings) -> Iterator[str]:
    if lines := _for_each_connection(settings):
        size = settings.connection_id_bytes
        parameters = f"WOLFSSL *ssl, unsigned char id[{size}]" if size else "WOLFSSL *ssl"
        yield function(f"int choose_dtls_settings({parameters})", [*lines, "return 0;"])


def _duties(settings: Settings) -> Iterator[str]:
    cell, sides = settings.cell, settings.sides
    makers = " or ".join(f"new_{side}_context()" for side in sides)
    yield f"call wolfSSL_Init(), then {makers}, and check that it does not return NULL"
    if _for_each_connection(settings):
        has_id = settings.connection_id_bytes
        with_id = ", with an id that no other connection has" if has_id else ""
        yield f"call choose_dtls_settings() after wolfSSL_new(){with_id}, and check for 0"
    for side in sides:
        prefix = f"in the {side}, " if len(sides) > 1 else ""
        yield from (prefix + duty for duty in _duties_of(settings, side))
    if cell.is_dtls:
        yield "call wolfSSL_dtls_got_timeout() when a read times out, if its I/O does not block"


def _duties_of(settings: Settings, side: str) -> Iterator[str]:
    cell, is_client = settings.cell, side == "client"
    if cell.suite.has_psk:
        # In TLS 1.3, the usual callback ties the key to AES-128-GCM.
        callback = f'tls13_callback(), which names "{suite_name(cell.suite)}"'
        yield (
            "supply the pre-shared key, of 32 random bytes, with "
            f"wolfSSL_CTX_set_psk_{side}_{callback if cell.is_tls13 else 'callback()'}"
        )
    if settings.verifies_certificate(side):
        whose = "server's" if is_client else "clients'"
        yield f"trust the {whose} CA with wolfSSL_CTX_load_verify_buffer()"
    if settings.verifies_certificate(side) and is_client:
        yield (
            "name the server with wolfSSL_check_domain_name(), or any certificate of that CA is "
            f"accepted, and with wolfSSL_UseSNI(); its certificate must hold "
            f"{key_of(settings, 'server')}"
        )
    if settings.shows_certificate(side):
        yield (
            "load its certificate with wolfSSL_CTX_use_certificate_chain_buffer(), and "
            f"{key_of(settings, side)} with wolfSSL_CTX_use_PrivateKey_buffer()"
        )
    if cell.suite.agreement == "DH" and not is_client:
        yield f"set the group {cell.group} with wolfSSL_CTX_SetTmpDH()"
    if cell.resume != "none" and is_client:
        when = "once it has read a reply" if cell.is_tls13 else "after the handshake"
        yield (
            f"keep the session with wolfSSL_get1_session() {when}, and pass it to "
            "wolfSSL_set_session() before the next"
        )


def _cautions(settings: Settings) -> Iterator[str]:
    if settings.signature_schemes and "client" in settings.sides:
        yield (
            "A suite of TLS 1.3 names no kind of key, so the client accepts each that wolfSSL was "
            f"built with. The figures are for a server with {key_of(settings, 'server')}."
        )
    if any(map(settings.verifies_certificate, settings.sides)):
        yield "wolfSSL checks certificates' dates, so every handshake fails until the clock is set."
    if settings.guesses_curve:
        yield "The results do not name the server's key. The list of groups must hold its curve."
    if (size := settings.connection_id_bytes) > _LONGEST_USUAL_ID:
        yield f"Raise DTLS_CID_MAX_SIZE, which is {_LONGEST_USUAL_ID} by default, to {size}."
