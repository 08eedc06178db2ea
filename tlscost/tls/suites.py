"""The ciphersuites of mbedTLS 2.7 to 3.6: their names, services and standing."""

import csv
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

# Cheapest first, roughly: the order of a sweep and of a table.
KEY_EXCHANGES = (
    "PSK",
    "RSA",
    "RSA-PSK",
    "ECDH-RSA",
    "ECDH-ECDSA",
    "ECDHE-PSK",
    "ECDHE-RSA",
    "ECDHE-ECDSA",
    "DHE-PSK",
    "DHE-RSA",
)
TLS13_KEY_EXCHANGES = ("PSK", "ECDHE-PSK", "ECDHE-RSA", "ECDHE-ECDSA")


@dataclass(frozen=True)
class Suite:
    id: int
    key_exchange: str  # a suite of TLS 1.3 names none, and has one only as a configuration's
    cipher: str
    openssl_name: str

    @property
    def is_tls13(self) -> bool:
        return self.id >> 8 == 0x13

    @property
    def mbedtls_name(self) -> str:
        if self.is_tls13:
            return f"TLS1-3-{self.cipher}"
        return f"TLS-{self.key_exchange}-WITH-{self.cipher}"

    @property
    def name(self) -> str:
        """As IANA registers it, which for two suites means PSK before DHE."""
        name = self.mbedtls_name.replace("TLS1-3", "TLS").replace("-", "_")
        return name.replace("DHE_PSK", "PSK_DHE") if self.id in (0xC0AA, 0xC0AB) else name

    @property
    def macro(self) -> str:
        return "MBEDTLS_" + self.mbedtls_name.replace("-", "_")

    @property
    def in_default_library(self) -> bool:
        return not self.is_tls13 and "ARIA" not in self.cipher

    @property
    def is_classic(self) -> bool:
        """Whether it is one of the 161 that mbedTLS 2.7 has."""
        return self.in_default_library and "CHACHA20" not in self.cipher

    @property
    def agreement(self) -> str:
        """`ECDH`, `DH`, or nothing."""
        return next((kind for kind in ("ECDH", "DH") if self.key_exchange.startswith(kind)), "")

    @property
    def forward_secrecy(self) -> bool:
        return "DHE" in self.key_exchange

    @property
    def has_certificate(self) -> bool:
        return "RSA" in self.key_exchange or self.is_ecdsa

    @property
    def has_psk(self) -> bool:
        return "PSK" in self.key_exchange

    @property
    def is_ecdsa(self) -> bool:
        """Whether its certificates and signatures are ECDSA's, and not RSA's."""
        return "ECDSA" in self.key_exchange

    @property
    def has_key_transport(self) -> bool:
        return self.key_exchange.startswith("RSA")

    @property
    def has_static_ecdh(self) -> bool:
        return self.key_exchange.startswith("ECDH-")

    @property
    def is_aead(self) -> bool:
        return any(mode in self.cipher for mode in ("GCM", "CCM", "POLY1305"))

    @property
    def is_cbc(self) -> bool:
        return "CBC" in self.cipher

    @property
    def has_ec_key(self) -> bool:
        return self.has_static_ecdh or self.is_ecdsa

    @property
    def is_weak(self) -> bool:
        """Whether it uses NULL, RC4, DES, 3DES or MD5."""
        return not {"NULL", "RC4", "DES", "3DES", "MD5"}.isdisjoint(self.cipher.split("-"))

    @property
    def removed_in(self) -> str:
        """The release of mbedTLS that dropped it, or nothing."""
        if self.cipher.startswith(("RC4", "DES", "3DES")):
            return "3.0"
        dropped = self.has_key_transport or self.has_static_ecdh or self.agreement == "DH"
        return "4.0" if dropped else ""

    @property
    def in_openssl_3(self) -> bool:
        """As it is built by default. Older releases had names for more suites."""
        return bool(self.openssl_name) and self.removed_in != "3.0" and not self.has_static_ecdh

    @property
    def ietf_objects(self) -> bool:
        """Whether an RFC says that it MUST NOT, or SHOULD NOT, be used."""
        return self.security[0] in ("insecure", "deprecated", "discouraged")

    @property
    def warning(self) -> str:
        """What speaks against shipping it, in a few words, or nothing."""
        status, why = self.security
        gone = {"3.0": "not in mbedTLS 3.6 or 4", "4.0": "not in mbedTLS 4"}.get(self.removed_in)
        objection = f"IETF: {status} ({why})" if self.ietf_objects else None
        caveat = "needs encrypt-then-MAC" if self.is_cbc else None
        return "; ".join(filter(None, (objection, gone, caveat)))

    @property
    def security(self) -> tuple[str, str]:
        """Its status and the reason, by RFC 9325 (sections 4.1 to 4.3) and RFC 10015."""
        algorithm = self.cipher.split("-")[0]
        is_aes_gcm = algorithm == "AES" and "GCM" in self.cipher
        with_certificate = self.forward_secrecy and self.has_certificate
        rules = (
            (algorithm == "NULL", "insecure", "no encryption"),
            (algorithm == "RC4", "insecure", "RC4 is broken"),
            (algorithm == "DES", "insecure", "56-bit key"),
            (self.has_key_transport, "deprecated", "RSA key transport"),
            (self.agreement == "DH", "deprecated", "finite-field DH"),
            (algorithm == "3DES", "discouraged", "112-bit strength"),
            (self.has_static_ecdh, "discouraged", "static ECDH"),
            (self.key_exchange == "PSK", "acceptable", "no forward secrecy"),
            (self.is_cbc, "acceptable", "only with encrypt-then-MAC"),
            ("CCM-8" in self.cipher, "acceptable", "64-bit tag"),
            (self.is_tls13 and "CCM" not in self.cipher, "recommended", ""),
            (is_aes_gcm and with_certificate, "recommended", ""),
        )
        return next(((status, why) for holds, status, why in rules if holds), ("acceptable", ""))


@cache
def catalogue() -> dict[int, Suite]:
    """Every known suite, by id."""
    lines = Path(__file__).with_name("suites.csv").read_text("utf-8").splitlines()
    return {
        int(row["suite_id"]): Suite(
            int(row["suite_id"]), row["key_exchange"], row["cipher"], row["openssl_name"]
        )
        for row in csv.DictReader(lines)
    }


@cache
def suite_with(suite_id: int, key_exchange: str) -> Suite:
    """A suite of TLS 1.3, as used with one key exchange."""
    return replace(catalogue()[suite_id], key_exchange=key_exchange)


def typical_suite(key_exchange: str) -> Suite:
    """A suite with a sound cipher, whose services and standing are its key exchange's alone."""
    suites = (suite for suite in catalogue().values() if suite.key_exchange == key_exchange)
    return next(suite for suite in suites if suite.cipher == "AES-128-CBC-SHA256")
