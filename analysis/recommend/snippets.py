"""Settings to paste into firmware and into a server's configuration."""

import re
from collections.abc import Mapping, Sequence

from tlscost.store.cell import Cell
from tlscost.tls.groups import GROUPS
from tlscost.tls.protocols import DTLS12, TLS13
from tlscost.tls.suites import Suite

# From this release on, groups have IANA's ids and a version is one constant.
_NEWER_API = (3, 2)
_MODES = {"PSK": "PSK", "ECDHE-PSK": "PSK_EPHEMERAL"}


def c_list(warnings: Mapping[Suite, str]) -> str:
    """The suites, in order, each with what speaks against it."""
    entries = [
        f"    {suite.macro}," + (f" /* {warning} */" if warning else "")
        for suite, warning in warnings.items()
    ]
    return "\n".join(["static const int ciphersuites[] = {", *entries, "    0", "};"])


def c_settings(warnings: Mapping[Suite, str], cell: Cell, server_key: str) -> str:
    """That list, and a function that holds mbedTLS to it and to that protocol and group."""
    release = tuple(map(int, re.findall(r"\d{1,4}", cell.library)[:2]))
    is_newer = release >= _NEWER_API or cell.protocol == TLS13
    arrays, calls = [c_list(warnings)], ["mbedtls_ssl_conf_ciphersuites(conf, ciphersuites);"]
    if curves := _curves(cell, server_key):
        kind, call, macro = (
            ("uint16_t", "groups", _iana_macro)
            if is_newer
            else ("mbedtls_ecp_group_id", "curves", _ecp_macro)
        )
        names = [macro(curve) for curve in (*curves, "none")]
        arrays.append(f"static const {kind} groups[] = {{\n    " + ",\n    ".join(names) + "\n};")
        calls.append(f"mbedtls_ssl_conf_{call}(conf, groups);")
    if is_newer:
        version = f"MBEDTLS_SSL_VERSION_TLS1_{3 if cell.protocol == TLS13 else 2}"
        calls += [f"mbedtls_ssl_conf_{end}_tls_version(conf, {version});" for end in ("min", "max")]
    if cell.protocol == TLS13:
        # With a certificate, a PSK with ECDHE is how a session is resumed.
        mode = _MODES.get(cell.suite.key_exchange, "EPHEMERAL_ALL")
        calls.append(
            "mbedtls_ssl_conf_tls13_key_exchange_modes(\n"
            f"        conf, MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_{mode});"
        )
    body = [
        f"    {line}"
        for line in (*calls, *(f"/* {each} */" for each in _c_remarks(cell, server_key)))
    ]
    function = ["static inline void choose_tls_settings(mbedtls_ssl_config *conf)", "{", *body, "}"]
    return "\n".join([*arrays, "", *function])


def _curves(cell: Cell, server_key: str) -> list[str]:
    """Before TLS 1.3, the list must also hold the curve of the server's key."""
    if cell.suite.agreement != "ECDH" or cell.group not in GROUPS:
        return []
    is_needed = cell.protocol != TLS13 and server_key in GROUPS and server_key != cell.group
    return [cell.group, server_key] if is_needed else [cell.group]


def _lacks_curve(cell: Cell, server_key: str) -> bool:
    return cell.protocol != TLS13 and cell.suite.has_ec_key and server_key not in GROUPS


def _iana_macro(curve: str) -> str:
    return f"MBEDTLS_SSL_IANA_TLS_GROUP_{curve.replace('brainpool', 'B').upper()}"


def _ecp_macro(curve: str) -> str:
    return f"MBEDTLS_ECP_DP_{re.sub('^x', 'curve', curve.replace('brainpool', 'B')).upper()}"


def _c_remarks(cell: Cell, server_key: str) -> list[str]:
    remarks = {
        "Add the curve of the certificate's key to groups.": _lacks_curve(cell, server_key),
        "Call psa_crypto_init() before the first handshake.": cell.protocol == TLS13,
        "Pass MBEDTLS_SSL_TRANSPORT_DATAGRAM to mbedtls_ssl_config_defaults().": (
            cell.protocol == DTLS12
        ),
        "The server chooses the DH group, with mbedtls_ssl_conf_dh_param_bin().": (
            cell.suite.agreement == "DH"
        ),
        "The client needs mbedtls_ssl_conf_own_cert().": cell.client_auth == "yes",
        "The client resumes with mbedtls_ssl_get_session() and mbedtls_ssl_set_session().": (
            cell.resume != "none"
        ),
    }
    return [text for text, holds in remarks.items() if holds]


def openssl_string(suites: Sequence[Suite]) -> str:
    return ":".join(suite.openssl_name for suite in suites if suite.in_openssl_3)


def openssl_flags(cell: Cell, server_key: str) -> list[str]:
    """For s_server and s_client, ending on the one that takes the string."""
    flags = ["-" + cell.protocol.replace(".", "_")]
    if curves := _curves(cell, server_key):
        names = (re.sub(r"^secp(\d+)r1", r"P-\1", re.sub("^x", "X", curve)) for curve in curves)
        flags += ["-groups", ":".join(names)]
    if cell.protocol != TLS13:
        return [*flags, "-cipher"]
    if cell.suite.key_exchange == "PSK":
        flags.append("-allow_no_dhe_kex")
    return [*flags, "-ciphersuites"]


def openssl_notes(suites: Sequence[Suite], cell: Cell, server_key: str) -> list[str]:
    """Where the string goes, and what would keep OpenSSL from using it as it stands."""
    notes = []
    ciphers = [suite.cipher for suite in suites if suite.in_openssl_3]
    if ciphers:
        notes.append(
            f"With s_server or s_client, it goes after: {' '.join(openssl_flags(cell, server_key))}"
        )
    if cell.protocol == TLS13:
        notes.append("TLS 1.3's suites have a setting of their own: SSL_CTX_set_ciphersuites().")
        if cell.suite.has_psk and any(c.endswith("SHA384") for c in ciphers):
            notes.append("A key from -psk works with the SHA-256 suites alone.")
    if ciphers and _lacks_curve(cell, server_key):
        notes.append("Add the curve of the certificate's key to -groups.")
    if ciphers and cell.suite.agreement == "DH":
        notes.append(f"The server chooses the DH group, with -dhparam: here, {cell.group}.")
    if ciphers and (cell.level == "low" or any(cipher.startswith("NULL") for cipher in ciphers)):
        where = "pass -cipher DEFAULT" if cell.protocol == TLS13 else "add "
        notes.append(f"For NULL suites and for the keys of level low, {where}:@SECLEVEL=0.")
    elif any("CCM-8" in cipher for cipher in ciphers):
        notes.append("OpenSSL 3.2 and later pass over CCM8 suites, for their short tag.")
    if lacking := [suite.name for suite in suites if not suite.in_openssl_3]:
        notes.append(f"OpenSSL 3 does not have {', '.join(lacking)}.")
    return notes
