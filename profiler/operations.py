"""Which mbedTLS function is which operation. Both engines bill by this one table."""

from collections.abc import Iterable

from tlscost.cost_model import OTHER
from tlscost.suites import Suite

_FUNCTIONS = {
    "rsa_sign": ["mbedtls_rsa_pkcs1_sign"],
    "rsa_verify": ["mbedtls_rsa_pkcs1_verify", "mbedtls_rsa_rsassa_pss_verify_ext"],
    "rsa_encrypt": ["mbedtls_rsa_pkcs1_encrypt"],
    "rsa_decrypt": ["mbedtls_rsa_pkcs1_decrypt"],
    "ecdsa_sign": ["mbedtls_ecdsa_write_signature"],
    "ecdsa_verify": ["mbedtls_ecdsa_read_signature"],
    "ecdh_keygen": ["mbedtls_ecdh_make_params", "mbedtls_ecdh_make_public"],
    "ecdh_secret": ["mbedtls_ecdh_calc_secret"],
    "dh_keygen": ["mbedtls_dhm_make_params", "mbedtls_dhm_make_public"],
    "dh_secret": ["mbedtls_dhm_calc_secret"],
    "certificate_parse": ["mbedtls_x509_crt_parse_der"],
    "certificate_check": [
        "mbedtls_x509_crt_verify_restartable",
        "mbedtls_x509_crt_verify_with_profile",
        "mbedtls_x509_crt_check_key_usage",
        "mbedtls_x509_crt_check_extended_key_usage",
    ],
    "record_encrypt": ["mbedtls_ssl_encrypt_buf", "ssl_encrypt_buf"],
    "record_decrypt": ["mbedtls_ssl_decrypt_buf", "ssl_decrypt_buf"],
    "prf": ["tls_prf_generic"],
    "finished_write": ["mbedtls_ssl_write_finished"],
    "finished_parse": ["mbedtls_ssl_parse_finished"],
}
OPERATION_OF = {name: operation for operation, names in _FUNCTIONS.items() for name in names}


def source_name(symbol: str) -> str:
    """gcc names its specialised copies of a function `name.part.0`, `name.isra.0` and so on."""
    return symbol.partition(".")[0]


def operation_at(call_chain: Iterable[str]) -> str:
    """The operation that pays for code under these callers, given outermost first."""
    current = OTHER
    for symbol in call_chain:
        inner = OPERATION_OF.get(source_name(symbol), current)
        if inner.endswith("_verify") and current.startswith(("certificate_", "chain_")):
            current = "chain_" + inner.removeprefix("chain_")
        elif not (inner == "prf" and current.startswith("finished_")):
            current = inner
    return current


def expected_operations(suite: Suite, peer: str) -> set[str]:
    """The costly operations that this peer cannot do without.

    If a library renames one, its cost would slip into `overhead` unnoticed.
    """
    is_client = peer == "client"
    signature = "ecdsa" if "ECDSA" in suite.key_exchange else "rsa"
    expected = {"prf", "finished_write", "finished_parse", "record_encrypt", "record_decrypt"}
    if suite.agreement:
        expected.add(f"{suite.agreement.lower()}_secret")
        if is_client or suite.forward_secrecy:
            expected.add(f"{suite.agreement.lower()}_keygen")
    if suite.has_key_transport:
        expected.add("rsa_encrypt" if is_client else "rsa_decrypt")
    if suite.has_certificate and suite.forward_secrecy:
        expected.add(f"{signature}_verify" if is_client else f"{signature}_sign")
    if suite.has_certificate and is_client:
        expected |= {"certificate_parse", "certificate_check", f"chain_{signature}_verify"}
    return expected
