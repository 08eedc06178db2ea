"""The lines for ESP-IDF and Zephyr, and what every form does with a user's chain and text."""

import re
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ECDHE_ECDSA, PSK, TLS13_AES
from support.emitted import choice
from tlscost.emit import Form
from tlscost.emit.prose import comment
from tlscost.emit.writers import emit
from tlscost.profiler.backends.mbedtls.configuration.config_file import ConfigFile
from tlscost.profiler.backends.mbedtls.configuration.sdkconfig import read_release, read_sdkconfig
from tlscost.profiler.backends.mbedtls.configuration.sdkconfig_options import IDF_6
from tlscost.store.conditions import Certificate, Certificates
from tlscost.targets import HOST
from tlscost.tls.suites import KEY_EXCHANGES, TLS13_KEY_EXCHANGES, catalogue, typical_suite

ECDHE_PSK_CHACHA, ECDHE_RSA, ECDSA_ARIA = 52396, 49199, 49244
LIBRARIES = {"2.28.3": ((2, 28), "4"), "3.6.6": ((3, 6), "5.5"), "4.0.0": ((4, 0), "6")}


def lines_of(settings, form):
    lines = [line for line in emit(settings, form).text.split("\n") if line and line[0] != "#"]
    pairs = [re.fullmatch(r'CONFIG_(\w+)=([yn]|\d+|"[-\w ]+")', line).groups() for line in lines]
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


def said(settings, form):
    """All of its comments and warnings, as one line."""
    text, warnings = emit(settings, form)
    return " ".join([*re.sub(r"(?m)^(#| \*) ", "", text).split(), *warnings])


def built_by_esp_idf(settings, tmp_path):
    """The macros that are on, with the SDK's defaults and what its options select."""
    file = ConfigFile(tmp_path, emit(settings, Form.SDKCONFIG).text, is_sdkconfig=True)
    series, release = LIBRARIES[settings.cell.library]
    read = read_sdkconfig(file, series, HOST)
    assert read_release(file) == release and "unknown options" not in read.not_reproduced
    return {name.removeprefix("MBEDTLS_") for name, on in read.macros.items() if on is not None}


def matching(pattern, names):
    return {found[1] for name in names if (found := re.fullmatch(pattern, name))}


@pytest.mark.parametrize("library", ["2.28.3", "3.6.6"])
@pytest.mark.parametrize("key_exchange", KEY_EXCHANGES)
def test_only_the_chosen_key_exchange_is_built(tmp_path, library, key_exchange):
    settings = choice(typical_suite(key_exchange).id, library=library)
    of_zephyr = [name for name, value in lines_of(settings, Form.ZEPHYR).items() if value == "y"]
    for names in (built_by_esp_idf(settings, tmp_path), of_zephyr):
        assert matching(r".*KEY_EXCHANGE_(\w+)_ENABLED", names) == {key_exchange.replace("-", "_")}
        assert matching(r".*SSL_PROTO_(\w+)", names) == {"TLS1_2"}
        if settings.cell.suite.has_certificate:
            assert matching(r".*ECP_DP_(\w+)_ENABLED", names) >= {"SECP256R1", "SECP384R1"}


@pytest.mark.parametrize("key_exchange", TLS13_KEY_EXCHANGES)
def test_tls13_has_its_mode_alone(tmp_path, key_exchange):
    settings = choice(TLS13_AES, protocol="tls1.3", key_exchange=key_exchange)
    mode = {"PSK": "PSK", "ECDHE-PSK": "PSK_EPHEMERAL"}.get(key_exchange, "EPHEMERAL")
    names, zephyr = built_by_esp_idf(settings, tmp_path), lines_of(settings, Form.ZEPHYR)
    assert matching(r"SSL_PROTO_(\w+)", names) == {"TLS1_3"}
    assert matching(r".*_MODE_(\w+)_ENABLED", names) == {mode}
    has_psk = "PSK" in key_exchange
    assert lines_of(settings, Form.SDKCONFIG)["ESP_TLS_PSK_VERIFICATION"] == "ny"[has_psk]
    # Without these, mbedTLS does not build under Zephyr, or does not connect.
    assert ("MBEDTLS_SSL_SESSION_TICKETS" in zephyr) == has_psk
    assert ("RSASSA_PSS" in zephyr.get("COMPILER_OPT", "")) == (key_exchange == "ECDHE-RSA")


@pytest.mark.parametrize("protocol", ["tls1.2", "tls1.3"])
@pytest.mark.parametrize("key_exchange", TLS13_KEY_EXCHANGES)
def test_the_sdks_of_mbedtls_4_get_the_options_that_they_have(tmp_path, protocol, key_exchange):
    is_13 = protocol == "tls1.3"
    suite_id = TLS13_AES if is_13 else typical_suite(key_exchange).id
    axes = {"protocol": protocol, "key_exchange": key_exchange if is_13 else None}
    settings = choice(suite_id, library="4.0.0", **axes)
    names, lines = built_by_esp_idf(settings, tmp_path), lines_of(settings, Form.SDKCONFIG)
    # ESP-IDF 6 always builds TLS 1.2, which is an #error without a key exchange.
    assert matching(r"KEY_EXCHANGE_(\w+)_ENABLED", names) == {key_exchange.replace("-", "_")}
    assert matching(r"SSL_PROTO_(\w+)", names) == {"TLS1_2", protocol.upper().replace(".", "_")}
    assert ("cannot leave out TLS 1.2" in said(settings, Form.SDKCONFIG)) == is_13
    assert lines["ESP_TLS_PSK_VERIFICATION"] == "n"
    assert matching(r"MBEDTLS_(\w+)", lines) <= {option.name for option in IDF_6.options}

    zephyr = lines_of(settings, Form.ZEPHYR)
    assert "on Zephyr 4.4" in said(settings, Form.ZEPHYR)
    assert not matching(r"MBEDTLS_(CIPHER|EC[DP].?_[CD]|RSA|SHA256$|.*_(DHE|ECDH)_).*", zephyr)
    if settings.cell.suite.has_certificate:
        assert matching(r"PSA_WANT_ECC_(\w+)", names) == {"SECP_R1_256", "SECP_R1_384"}
        assert {"MBEDTLS_X509_CRT_PARSE_C", "PSA_WANT_ECC_SECP_R1_384"} <= zephyr.keys()


def test_only_a_release_that_has_the_choice_is_offered():
    for key_exchange, has in (("ECDHE-RSA", True), ("DHE-RSA", False)):
        settings = choice(typical_suite(key_exchange).id)
        assert ("For ESP-IDF 6" in said(settings, Form.SDKCONFIG)) == has
        assert ("For Zephyr 4.4" in said(settings, Form.ZEPHYR)) == has


def test_wolfssl_says_why_a_form_is_empty_and_names_its_licence():
    axes = {"key_exchange": "ECDHE-ECDSA", "group": "X25519MLKEM768", "library": "5.9.2"}
    stream, datagram = (choice(TLS13_AES, protocol=p, **axes) for p in ("tls1.3", "dtls1.3"))
    for form in (Form.SDKCONFIG, Form.ZEPHYR):
        assert emit(stream, form).text == "" and "--emit c" in said(stream, form)
    with_id = {"protocol": "dtls1.2", "options": {"connection_id_bytes": 4}}
    for library, stalls in (("5.9.2", True), ("4.0.0", False)):
        text = said(choice(ECDHE_ECDSA, library=library, **with_id), Form.OPENSSL)
        assert ("never finishes" in text, "it connects" in text) == (stalls, not stalls)
    assert "GPL, version 3" in emit(stream, Form.C).text
    assert "X25519MLKEM768 needs OpenSSL 3.5" in said(stream, Form.OPENSSL)
    assert emit(datagram, Form.OPENSSL).text == "" and "no DTLS 1.3" in said(datagram, Form.OPENSSL)


def test_what_an_sdk_has_off_is_turned_on_and_named(tmp_path):
    settings = choice(ECDHE_PSK_CHACHA, protocol="dtls1.2", options={"connection_id_bytes": 8})
    wanted = {"SSL_PROTO_DTLS", "SSL_DTLS_CONNECTION_ID", "CHACHAPOLY_C"}
    assert wanted <= built_by_esp_idf(settings, tmp_path)
    assert lines_of(settings, Form.ZEPHYR)["MBEDTLS_SSL_DTLS_CONNECTION_ID"] == "y"
    for form in (Form.C, Form.SDKCONFIG, Form.ZEPHYR):
        text = said(settings, form)
        assert "DTLS 1.2, connection ids, pre-shared keys and ChaCha20" in text
        assert "the pre-shared key" in text
    assert "ESP-TLS has no DTLS" in said(settings, Form.SDKCONFIG)
    assert "connection id" not in said(choice(PSK, options={"connection_id_bytes": 8}), Form.C)


def test_what_an_sdk_cannot_do_is_named():
    for form in (Form.SDKCONFIG, Form.ZEPHYR):
        assert "no option for TLS_ECDHE_ECDSA_WITH_ARIA" in said(choice(ECDSA_ARIA), form)
        assert "prefers secp256r1" in said(choice(ECDHE_ECDSA, level="high"), form)
        assert "prefers" not in said(choice(ECDHE_ECDSA), form)
        assert "expired certificate is accepted" in said(choice(ECDHE_ECDSA), form)
        assert "expired" not in said(choice(ECDHE_ECDSA, sides=("server",)), form)
    assert "prefers secp384r1" in said(choice(ECDHE_ECDSA, library="2.28.3"), Form.SDKCONFIG)
    assert "no x448" in said(choice(ECDHE_ECDSA, group="x448"), Form.SDKCONFIG)


def test_a_fragment_length_never_shrinks_a_buffer():
    settings = choice(ECDHE_ECDSA, options={"max_fragment_bytes": 512})
    assert not matching("(.*CONTENT_LEN)", lines_of(settings, Form.SDKCONFIG))
    assert "ESP-TLS never asks" in said(settings, Form.SDKCONFIG)
    assert lines_of(settings, Form.ZEPHYR)["MBEDTLS_SSL_MAX_CONTENT_LEN"] == "16384"


def chain(*keys):
    *sent, root = (Certificate(f"{n}", f"{n + 1}", key, "", 400) for n, key in enumerate(keys))
    return Certificates(chain=sent, root=root)


def test_a_users_chains_keep_their_curves():
    certificates = chain("secp384r1", "secp521r1").replace(client=chain("secp256k1", "RSA-2048"))
    settings = choice(
        ECDHE_ECDSA, level="own", group="x25519", client_auth="yes", certificates=certificates
    )
    groups = re.findall(r"TLS_GROUP_(\w+)", emit(settings, Form.C).text)
    assert groups == ["X25519", "SECP384R1", "SECP256K1", "NONE"]
    assert "-groups X25519:P-384:secp256k1 " in said(settings, Form.OPENSSL)
    for form in (Form.SDKCONFIG, Form.ZEPHYR):
        assert lines_of(settings, form)["MBEDTLS_ECP_DP_SECP521R1_ENABLED"] == "y"
    assert "do not name the server's key" in said(choice(ECDHE_ECDSA, level="own"), Form.C)


def test_tls13_lets_a_client_sign_with_another_kind_of_key():
    axes = {"protocol": "tls1.3", "key_exchange": "ECDHE-RSA", "level": "own"}
    both = chain("RSA-2048", "RSA-4096").replace(client=chain("secp256r1", "secp256r1"))
    for client_auth in ("no", "yes"):
        code = emit(choice(TLS13_AES, client_auth=client_auth, certificates=both, **axes), Form.C)
        assert ("ECDSA_SECP256R1_SHA256" in code.text) == (client_auth == "yes")
        assert "RSA_PSS_RSAE_SHA256" in code.text


@pytest.mark.parametrize("sides", [("client",), ("server",), ("client", "server")], ids="-".join)
def test_every_cipher_and_key_exchange_has_every_form(sides):
    suites = [*{suite.cipher: suite for suite in catalogue().values()}.values()]
    for suite in (*suites, *map(typical_suite, KEY_EXCHANGES)):
        axes = {"protocol": "tls1.3", "key_exchange": "PSK"} if suite.is_tls13 else {}
        settings = choice(suite.id, sides=sides, level="low", resume="ticket", **axes)
        settings = replace(settings, suites={settings.cell.suite: "an objection"})
        for form in (Form.C, Form.SDKCONFIG, Form.ZEPHYR):
            text = emit(settings, form).text
            assert "an objection" in said(settings, form)
            assert suite.macro in text and max(map(len, text.split("\n"))) <= 100
        assert bool(emit(settings, Form.OPENSSL).text) == suite.in_openssl_3


@given(st.lists(st.sampled_from([*"*/?\\\n\r =y", "CONFIG_A", "x" * 90])).map("".join))
def test_no_text_leaves_its_comment(text):
    assert all(line.startswith("#") for line in comment("#", [text, "end"]).splitlines())
    assert not re.search(r"\*/|/\*|\?\?", comment(" *", [text]))


def test_a_folders_text_stays_text():
    key = 'RSA */ int x; /* ??/\n#error "no"\nCONFIG_ESP_TLS_INSECURE=y'
    settings = choice(ECDHE_RSA, level="own", certificates=chain(key, key))
    plain = choice(ECDHE_RSA, level="own", certificates=chain("RSA-2048", "RSA-2048"))
    for form in (Form.SDKCONFIG, Form.ZEPHYR):
        assert lines_of(settings, form) == lines_of(plain, form)
    heading = emit(settings, Form.C).text.partition("#include")[0]
    command = ["gcc", "-std=c99", "-Wall", "-Werror", "-E", "-P", "-xc", "-"]
    assert "int x" in heading and not subprocess.check_output(command, input=heading.encode())
    assert "\n" not in "".join(emit(settings, Form.OPENSSL).warnings)
