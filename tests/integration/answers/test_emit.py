"""The emitted C, built against each library, meets OpenSSL as the emitted string sets it up."""

import re
import socket
import subprocess

import pytest

from support import ECDHE_ECDSA, PSK, TLS13_AES, rows, tlscost
from support.conda import conda_prefix
from support.emitted import (
    WARNINGS_AS_ERRORS,
    application,
    as_client,
    as_server,
    choice,
    facts_of,
    files_of,
    openssl_command,
    start_application,
)
from support.made_chains import SHA384, issue, p256, p384
from tlscost.emit import Form
from tlscost.emit.wolfssl import suite_name
from tlscost.emit.writers import emit
from tlscost.profiler.credentials.certificate import pem
from tlscost.profiler.credentials.surrogate import key_pem
from tlscost.tls.groups import GROUPS
from tlscost.tls.protocols import PROTOCOL_NAMES
from tlscost.tls.suites import catalogue, typical_suite

ECDHE_RSA, ECDSA_CHACHA, ECDHE_PSK_CBC, TLS13_CHACHA = 49199, 52393, 49207, 4867
DTLS, MUTUAL, TICKET = {"protocol": "dtls1.2"}, {"client_auth": "yes"}, {"resume": "ticket"}
WITH_ID = DTLS | {"options": {"connection_id_bytes": 4, "mtu_bytes": 600}}
OPENSSL_GROUPS = {"secp256r1": "prime256v1|secp256r1", "x25519": "[xX]25519", "x448": "[xX]448"}
FIXTURES = {
    "2.28": "programs",
    "3.6": "programs_3_6",
    "4": "programs_4",
    "wolf": "programs_wolfssl",
}
LACKING_CURVES = {"4": "secp(192|224).1", "wolf": "x448"}
HYBRIDS = ("X25519MLKEM768", "SecP256r1MLKEM768")


def tls13(key_exchange):
    return {"protocol": "tls1.3", "key_exchange": key_exchange}


@pytest.fixture
def library(request):
    return request.getfixturevalue(FIXTURES[request.param]).library


def marks_of(series):
    return [pytest.mark.slow] if series in ("4", "wolf") else []


def each_of(*series):
    return [pytest.param(each, marks=marks_of(each)) for each in series]


def on(*series, **cases):
    return [
        pytest.param(each, *case, id=f"{each}-{name}", marks=marks_of(each))
        for each in series
        for name, case in cases.items()
    ]


CASES = [
    *on(
        *("2.28", "3.6"),
        ecdsa=([ECDSA_CHACHA, ECDHE_ECDSA], {"group": "x25519"}),
        mutual=([ECDHE_RSA], MUTUAL),
        psk_cbc=([ECDHE_PSK_CBC], {"group": "brainpoolP256r1"}),
        dtls_psk=([PSK], DTLS),
        fragments=([ECDHE_ECDSA], {"options": {"max_fragment_bytes": 2048}}),
    ),
    *on(
        "3.6",
        dtls_id=([ECDHE_ECDSA], WITH_ID),
        tls13_mutual=([TLS13_CHACHA, TLS13_AES], tls13("ECDHE-ECDSA") | MUTUAL),
        tls13_rsa=([TLS13_AES], tls13("ECDHE-RSA") | MUTUAL | {"group": "x448"}),
        tls13_psk=([TLS13_AES], tls13("ECDHE-PSK")),
    ),
    *on(
        *("4", "wolf"),
        ecdsa=([ECDSA_CHACHA, ECDHE_ECDSA], {"group": "x25519"}),
        mutual=([ECDHE_RSA], MUTUAL | {"options": {"max_fragment_bytes": 2048}}),
        dtls_psk=([PSK], DTLS),
        dtls_mtu=([ECDHE_ECDSA], DTLS | {"options": {"mtu_bytes": 600}}),
        tls13_mutual=([TLS13_CHACHA, TLS13_AES], tls13("ECDHE-RSA") | MUTUAL),
        tls13_psk=([TLS13_CHACHA], tls13("ECDHE-PSK")),
    ),
    *on(
        "wolf",
        psk_cbc=([ECDHE_PSK_CBC], {}),
        **{name: ([TLS13_AES], tls13("ECDHE-ECDSA") | {"group": name}) for name in HYBRIDS},
    ),
]
OF_CLIENTS = [
    *on(*FIXTURES, ticket=([ECDHE_ECDSA], TICKET), id=([ECDHE_ECDSA], {"resume": "id"})),
    *on(
        *("3.6", "4", "wolf"),
        tls13_ticket=([TLS13_AES], tls13("ECDHE-ECDSA") | TICKET),
        tls13_psk_alone=([TLS13_AES], tls13("PSK")),
    ),
]


def prepared(folder, keys, library, settings):
    """The application, its files, and OpenSSL's command as the other side."""
    (side,), cell = settings.sides, settings.cell
    string, advice = emit(settings, Form.OPENSSL)
    other = files_of(keys, cell, "server" if side == "client" else "client")
    program = application(folder, library, emit(settings, Form.C).text)
    command = openssl_command(advice[0], string, other)
    if cell.group in HYBRIDS:
        command[0] = conda_prefix("openssl", "4.0") / "bin/openssl"
    return program, cell, files_of(keys, cell, side), command


def assert_agreed(facts, settings):
    cell = settings.cell
    assert (facts.get("failed"), facts.get("suite_id")) == (None, str(cell.suite_id))
    assert facts["protocol"] == PROTOCOL_NAMES[cell.protocol].replace(" ", "v")
    assert facts["encrypt_then_mac"] == "1" or not cell.suite.is_cbc
    assert (facts["record_bytes"] == "2048") == bool(settings.max_fragment_bytes)


def assert_names_group(text, title, group):
    assert re.search(rf"{title}: (ECDH, )?({OPENSSL_GROUPS.get(group, group)})", text), text


@pytest.mark.parametrize(("library", "suites", "axes"), CASES + OF_CLIENTS, indirect=["library"])
def test_a_client_gets_the_choice_from_openssl(keys, tmp_path, library, suites, axes):
    settings = choice(*suites, library=library.release.version, **axes)
    cell = settings.cell
    facts, text = as_client(*prepared(tmp_path, keys, library, settings))
    assert_agreed(facts, settings)
    assert f"CIPHER is {cell.suite.openssl_name}" in text
    assert ("Client certificate" in text) == (cell.client_auth == "yes")
    # OpenSSL counts TLS 1.3's pre-shared keys as sessions.
    is_reused = cell.resume != "none" or (cell.suite.is_tls13 and cell.suite.has_psk)
    assert ("Reused session-id" in text) == is_reused
    if settings.curves:
        assert_names_group(text, "Supported groups", cell.group)
        assert re.search("Supported groups: (.*)", text)[1].count(":") == len(settings.curves) - 1


@pytest.mark.parametrize(("library", "suites", "axes"), CASES, indirect=["library"])
def test_a_server_gives_openssl_the_choice(keys, tmp_path, library, suites, axes):
    settings = choice(*suites, library=library.release.version, sides=("server",), **axes)
    facts, text = as_server(*prepared(tmp_path, keys, library, settings))
    assert_agreed(facts, settings)
    assert facts["received"] == "ping" and "Verify return code: 0" in text
    if settings.curves:
        assert_names_group(text, "(Temp Key|Negotiated TLS1.3 group)", settings.cell.group)


@pytest.mark.parametrize("library", ["2.28", "3.6"], indirect=True)
def test_the_default_choice_connects_as_the_command_prints_it(keys, tmp_path, library):
    flags = ["recommend", "--library", ".".join(library.release.version.split(".")[:2])]
    (row,) = [each for each in rows(*flags) if each["chosen"] == "yes"]
    axes = tls13(row["key_exchange"]) if row["protocol"] == "tls1.3" else {}
    settings = choice(int(row["suite_id"]), **axes)
    cell, for_openssl = settings.cell, tlscost(*flags, "--emit", "openssl")
    (string,) = for_openssl.stdout.splitlines()
    command = openssl_command(for_openssl.stderr, string, files_of(keys, cell, "server"))
    program = application(tmp_path, library, tlscost(*flags, "--emit", "c").stdout)
    facts, text = as_client(program, cell, files_of(keys, cell, "client"), command)
    assert_agreed(facts, settings)
    assert_names_group(text, "Supported groups", row["group"])


IN_DTLS13 = tls13("ECDHE-ECDSA") | {"protocol": "dtls1.3"}


@pytest.mark.parametrize(
    ("library", "suite_id", "axes"),
    [
        *on("3.6", "4", "wolf", dtls12=(ECDHE_ECDSA, WITH_ID)),
        *on("wolf", dtls13=(TLS13_AES, WITH_ID | IN_DTLS13)),
        *on("wolf", hybrid=(TLS13_AES, IN_DTLS13 | {"group": HYBRIDS[0]})),
    ],
    indirect=["library"],
)
def test_two_peers_agree_on_what_openssl_lacks(keys, tmp_path, library, suite_id, axes):
    """That is the connection id, and DTLS 1.3."""
    sides = ("client", "server")
    settings = choice(suite_id, library=library.release.version, sides=sides, **axes)
    cell, program = settings.cell, application(tmp_path, library, emit(settings, Form.C).text)
    ends = socket.socketpair(type=socket.SOCK_DGRAM)
    with (
        ends[0],
        ends[1],
        start_application(program, cell, "server", files_of(keys, cell, "server"), ends[:1]) as one,
        start_application(program, cell, "client", files_of(keys, cell, "client"), ends[1:]) as two,
    ):
        client, server = facts_of(two), facts_of(one)
    assert_agreed(client, settings)
    assert server["received"] == "ping"
    if settings.connection_id_bytes:
        assert (client["id_bytes"], server["id_bytes"]) == ("4", "4")
        assert int(client["record_bytes"]) < 600


@pytest.mark.parametrize(
    ("library", "suite_id", "axes"),
    [
        *on(*FIXTURES, tls12=(ECDHE_ECDSA, {})),
        *on("3.6", "4", tls13=(TLS13_AES, tls13("ECDHE-ECDSA"))),
    ],
    indirect=["library"],
)
def test_a_client_takes_the_choice_and_nothing_else(keys, tmp_path, library, suite_id, axes):
    settings = choice(suite_id, library=library.release.version, **axes)
    program, cell, files, command = prepared(tmp_path, keys, library, settings)
    rsa, ec = (keys / "normal" / f"server-{kind}" for kind in ("rsa", "ec"))
    with_rsa = ["openssl", "s_server", "-cert", f"{rsa}.crt", "-key", f"{rsa}.key"]
    with_both = [*with_rsa, "-dcert", f"{ec}.crt", "-dkey", f"{ec}.key", "-serverpref"]
    (tmp_path / "cas.pem").write_bytes(
        files["CA"].read_bytes() + (keys / "normal/ca-rsa.crt").read_bytes()
    )
    trusts_both = files | {"CA": tmp_path / "cas.pem"}

    def outcome(files, command):
        return as_client(program, cell, files, command)[0]

    assert_agreed(outcome(files, with_both), settings)
    assert "failed" in outcome(trusts_both, with_rsa)
    assert "failed" in outcome(files, [*with_both, "-tls1_2" if axes else "-tls1_3"])
    assert "failed" in outcome(files | {"CA": keys / "normal/ca-rsa.crt"}, command)

    # The list of groups must not get in the way of a CA on another curve.
    root = issue("root", p384(), digest=SHA384)
    leaf = issue("leaf", p256(), root, hosts=["localhost"], digest=SHA384)
    made = {"CA": pem([root.certificate]), "CERT": pem([leaf.certificate])}
    made["KEY"] = key_pem(leaf.key)
    for name, content in made.items():
        (tmp_path / name).write_bytes(content)
    real = files | {name: tmp_path / name for name in made}
    string, advice = emit(settings, Form.OPENSSL)
    assert_agreed(outcome(real, openssl_command(advice[0], string, real)), settings)


@pytest.mark.parametrize("library", each_of(*FIXTURES), indirect=True)
def test_a_server_requires_the_clients_certificate(keys, tmp_path, library):
    settings = choice(ECDHE_ECDSA, library=library.release.version, sides=("server",), **MUTUAL)
    program, cell, files, _ = prepared(tmp_path, keys, library, settings)
    assert "failed" in as_server(program, cell, files, ["openssl", "s_client"])[0]


def syntax_errors(library, codes):
    names = r"\b(ciphersuites|groups|signature_algorithms|choose_d?tls_settings|new_\w+_context)\b"
    source = "\n".join(re.sub(names, rf"\1_{n}", code) for n, code in enumerate(codes))
    flags = [*WARNINGS_AS_ERRORS, "-D_GNU_SOURCE", *library.include_flags("-isystem")]
    command = ["gcc", *flags, "-fsyntax-only"]
    return subprocess.run(
        [*command, "-xc", "-"], input=source, text=True, capture_output=True
    ).stderr


@pytest.mark.parametrize("series", each_of(*FIXTURES))
def test_every_suite_and_curve_compiles(series, request):
    programs = request.getfixturevalue(FIXTURES[series])
    version = programs.library.release.version
    suites = [catalogue()[each] for each in programs.suite_ids]
    choices = [
        choice(suite.id, library=version, **(tls13("ECDHE-RSA") if suite.is_tls13 else {}))
        for suite in suites
    ]
    curves = [name for name, group in GROUPS.items() if group.agreement == "ECDH"]
    curves = [name for name in curves if not re.fullmatch(LACKING_CURVES.get(series, ""), name)]
    choices += [choice(ECDHE_ECDSA, library=version, group=curve) for curve in curves]
    assert syntax_errors(programs.library, [emit(each, Form.C).text for each in choices]) == ""


def test_a_build_without_the_connection_id_is_refused_by_name(programs):
    code, warnings = emit(choice(ECDHE_ECDSA, library="2.28.3", **WITH_ID), Form.C)
    assert "need MBEDTLS_SSL_DTLS_CONNECTION_ID" in syntax_errors(programs.library, [code])
    assert "MBEDTLS_SSL_DTLS_CONNECTION_ID off by default" in " ".join(warnings)


@pytest.mark.slow
def test_wolfssl_knows_each_suite_by_its_emitted_name(programs_wolfssl):
    """It passes over a name that it does not know."""
    source = (programs_wolfssl.library.source.folder / "src/internal.c").read_text()
    known = dict(re.findall(r'SUITE_INFO\(\s*"([^"]+)",\s*"(\w+)"', source))
    suites = [catalogue()[each] for each in programs_wolfssl.suite_ids]
    assert suites and [known.get(suite_name(s)) for s in suites] == [s.name for s in suites]


@pytest.mark.slow
def test_a_wolfssl_without_what_the_choice_needs_is_refused_by_name(programs_wolfssl):
    def errors(suite_id, **axes):
        code = emit(choice(suite_id, library="5.9.2", **axes), Form.C).text
        return syntax_errors(programs_wolfssl.library, [code])

    assert "need HAVE_CURVE448" in errors(ECDHE_ECDSA, group="x448")
    assert "need a build without NO_DH" in errors(typical_suite("DHE-RSA").id)


def test_openssl_reads_the_string_as_the_suites_in_their_order():
    suites = [each for each in catalogue().values() if each.key_exchange == "ECDHE-RSA"][::-1]
    string, warnings = emit(choice(*(suite.id for suite in suites)), Form.OPENSSL)
    command = ["openssl", "ciphers", "-stdname", "-ciphersuites", "", string]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert [line.split()[0] for line in lines] == [s.name for s in suites if s.in_openssl_3]
    assert all(suite.name in warnings[-1] for suite in suites if not suite.in_openssl_3)


def test_the_lines_for_esp_idf_say_that_dynamic_buffers_are_not_counted():
    lines = tlscost("recommend", "--emit", "sdkconfig").stdout.replace("\n# ", " ")
    assert "(CONFIG_MBEDTLS_DYNAMIC_BUFFER) are not counted" in lines
