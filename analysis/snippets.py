"""Suite lists to paste into firmware and into a server's configuration."""

from collections.abc import Mapping, Sequence

from tlscost.suites import Suite


def c_list(warnings: Mapping[Suite, str]) -> str:
    """The suites, in order, each with what speaks against it."""
    entries = [
        f"    {suite.macro}," + (f" /* {warning} */" if warning else "")
        for suite, warning in warnings.items()
    ]
    return "\n".join(
        [
            "/* Use it with mbedtls_ssl_conf_ciphersuites(&conf, ciphersuites). */",
            "static const int ciphersuites[] = {",
            *entries,
            "    0",
            "};",
        ]
    )


def openssl_string(suites: Sequence[Suite]) -> str:
    return ":".join(suite.openssl_name for suite in suites if suite.in_openssl_3)


def openssl_notes(suites: Sequence[Suite], level: str) -> list[str]:
    """What would keep OpenSSL from using the string as it stands."""
    notes = []
    if lacking := [suite.name for suite in suites if not suite.in_openssl_3]:
        notes.append(f"OpenSSL 3 does not have {', '.join(lacking)}.")
    ciphers = [suite.cipher for suite in suites if suite.in_openssl_3]
    if ciphers and (level == "low" or any(cipher.startswith("NULL") for cipher in ciphers)):
        notes.append("For NULL suites and for the keys of level low, add :@SECLEVEL=0.")
    elif any("CCM-8" in cipher for cipher in ciphers):
        notes.append("OpenSSL 3.2 and later pass over CCM8 suites, for their short tag.")
    return notes
