import csv
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import FIXTURE, rows, shared, tlscost
from tlscost.errors import InputError
from tlscost.profiler.sweep.result_lines import parse_lines
from tlscost.text.suite_lists import LIMIT_BYTES, read_suite_list
from tlscost.tls.selection import parse_selectors
from tlscost.tls.suites import catalogue

THREE = [168, 49195, 49326]


def selected(selection):
    return [suite.id for suite in selection.among(catalogue())]


def read(tmp_path, content, note=print):
    path = tmp_path / "suites.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return selected(read_suite_list(path, note))


def test_the_default_is_the_classic_161():
    with shared("reference/suites_161.csv").open() as file:
        expected = sorted(tuple(row.values()) for row in csv.DictReader(file))
    listed = [(r["suite_id"], r["mbedtls_name"], r["key_exchange"]) for r in rows("suites")]
    assert sorted(listed) == expected


def test_the_catalogue_matches_the_built_library(programs):
    listing = subprocess.check_output([programs.path("client"), "--list"], text=True)
    built = {int(s["id"]): s["name"] for s in parse_lines(listing.splitlines()).all("suite")}
    listed = rows("suites", "--suites", "all")
    assert {int(row["suite_id"]): row["mbedtls_name"] for row in listed} == built
    assert listed == rows("suites", "--suites", "all", "--library", "2.28")
    assert len(built) == 168


def test_openssl_agrees_on_ids_and_names():
    command = ["openssl", "ciphers", "-V", "-stdname", "ALL:COMPLEMENTOFALL:@SECLEVEL=0"]
    compared = 0
    for line in subprocess.check_output(command, text=True).splitlines():
        code, _, iana, _, openssl = line.split()[:5]
        suite = catalogue().get(int(code.replace(",0x", ""), 16))
        if suite:
            assert suite.openssl_name == openssl
            assert selected(parse_selectors(f"{code},{iana},{openssl}")) == [suite.id]
            compared += 1
    assert compared >= 74


def test_every_aes_suite_has_its_openssl_name():
    """A machine's OpenSSL may be set to hide some, such as all with DHE."""
    assert all(suite.openssl_name for suite in catalogue().values() if "AES" in suite.cipher)
    assert selected(parse_selectors("DHE-RSA-AES128-GCM-SHA256,DHE-PSK-AES128-CCM8")) == [
        158,
        0xC0AA,
    ]


@pytest.mark.parametrize("options", [[], ["-v"], ["-V", "-stdname"]])
def test_the_output_of_openssl_ciphers(tmp_path, options):
    everything = "ALL:COMPLEMENTOFALL:@SECLEVEL=0"
    names = (
        subprocess.check_output(["openssl", "ciphers", everything], text=True).strip().split(":")
    )
    expected = [suite.id for suite in catalogue().values() if suite.openssl_name in names]
    listing = subprocess.check_output(["openssl", "ciphers", *options, everything])
    assert read(tmp_path, listing) == expected


@pytest.mark.parametrize(
    ("suite", "status"),
    [
        ("TLS_PSK_WITH_NULL_SHA", "insecure"),
        ("TLS_ECDHE_ECDSA_WITH_RC4_128_SHA", "insecure"),
        ("TLS_RSA_WITH_DES_CBC_SHA", "insecure"),
        ("TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA", "discouraged"),
        ("TLS_RSA_WITH_AES_128_GCM_SHA256", "deprecated"),
        ("TLS_ECDH_ECDSA_WITH_AES_128_GCM_SHA256", "discouraged"),
        ("TLS_PSK_DHE_WITH_AES_128_CCM_8", "deprecated"),
        ("TLS_PSK_WITH_AES_128_CCM_8", "acceptable"),
        ("TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", "recommended"),
    ],
)
def test_security_status(suite, status):
    (found,) = parse_selectors(suite).among(catalogue())
    assert (found.name, found.security[0]) == (suite, status)


def test_selectors():
    spellings = "168, 0xC0,0x2B,tls-ecdhe-ecdsa-with-aes-128-ccm-8,PSK-AES128-GCM-SHA256,0xa8"
    assert selected(parse_selectors(spellings)) == THREE
    assert selected(parse_selectors("0x2F,0x35")) == [0x2F, 0x35]
    static = parse_selectors("ecdh_rsa").among(catalogue())
    assert {suite.key_exchange for suite in static} == {"ECDH-RSA"}
    assert len(selected(parse_selectors("*WITH*chacha20*"))) == 7


def test_a_named_suite_outlives_a_library_that_lacks_it_but_a_family_does_not():
    assert [suite.id for suite in parse_selectors("5,PSK").among({168})] == [5, 168]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("TLS_PSK_WITH_AES_128_GCM_SHA265", "Did you mean TLS_PSK_WITH_AES_128_GCM_SHA256"),
        ("ECDHE-ECSDA", "Did you mean ECDHE-ECDSA"),
        ("99999", "no mbedTLS suite has the id"),
        ("*SERPENT*", "no suite matches"),
        ("!RC4", "finds no suite of mbedTLS"),
        ("49195,HIGH", "does not know '49195'"),
        (" , ", "is empty"),
    ],
)
def test_a_mistyped_suite(text, hint):
    assert hint in tlscost("suites", "--suites", text, status=2).stderr


def test_sample_lists():
    files = sorted(shared("samples/suite-lists").iterdir())
    assert files
    for file in files:
        assert [int(r["suite_id"]) for r in rows("suites", "--suites-file", file)] == THREE, file


@pytest.mark.parametrize(
    "content",
    [
        "168\n49195 # the gateway's\n\n49326\n168",
        "168\r\n49195\r\n49326\r\n".encode("utf-16"),
        "Gateway suites 2025\nno,id,note\n1,168,old\n2,49195,RSA next\n4,49326,\n",
        'sep=;\n"168";"meter"\n"49195";"gateway"\n"49326";"düse"\n'.encode("cp1252"),
        "const int suites[] = {\n  0x00A8, /* 5 */\n  0xC02B,\n  0xC0AE,\n};",
        "#define MBEDTLS_SSL_CIPHERSUITES MBEDTLS_TLS_PSK_WITH_AES_128_GCM_SHA256, \\\n"
        " MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,\\\n"
        " MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_128_CCM_8\n",
        "0x00,0xA8 - PSK-AES128-GCM-SHA256 TLSv1.2 Kx=PSK Au=PSK Enc=AESGCM(128) Mac=AEAD\n"
        "0xC0,0x2B - ECDHE-ECDSA-AES128-GCM-SHA256 TLSv1.2 Kx=ECDH Au=ECDSA\n"
        "0xC0,0xAE - ECDHE-ECDSA-AES128-CCM8 TLSv1.2 Kx=ECDH Au=ECDSA\n",
        "443/tcp open https\n| ssl-enum-ciphers:\n|   TLSv1.2:\n|     ciphers:\n"
        "|       TLS_PSK_WITH_AES_128_GCM_SHA256 - A\n"
        "|       TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 (secp256r1) - A\n"
        "|       TLS_ECDHE_ECDSA_WITH_AES_128_CCM_8 (secp256r1) - A\n"
        "|     compressors:\n|       NULL\n|_  least strength: A\n",
        "Cipher Suites Length: 10\nCipher Suites (5 suites)\n"
        "  Cipher Suite: Reserved (GREASE) (0x0a0a)\n"
        "  Cipher Suite: TLS_PSK_WITH_AES_128_GCM_SHA256 (0x00a8)\n"
        "  Cipher Suite: TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 (0xc02b)\n"
        "  Cipher Suite: TLS_ECDHE_ECDSA_WITH_AES_128_CCM_8 (0xc0ae)\n"
        "  Cipher Suite: TLS_EMPTY_RENEGOTIATION_INFO_SCSV (0x00ff)\n",
        "Accepted TLSv1.2 128 bits \x1b[32mPSK-AES128-GCM-SHA256\x1b[0m\n"
        "- **ECDHE-ECDSA-AES128-GCM-SHA256**\nTLS ECDHE ECDSA with AES 128 CCM 8\n",
        "1. 0xA8\n2) 0xC02B\n3. 49326\n",
        "id,suite\n1,0xA8\n2,\n3,0xC02B\n4,TBD\n5,49326\n",
        "PSK-AES128-GCM-SHA256, 0xC02B, 49326\n",
        "168,TLS-PSK-WITH-AES-128-GCM-SHA256,PSK\n49195\n49326\n",
        "All:\nECDHE-ECDSA:\n  - ECDHE-ECDSA-AES128-CCM8\n  - 49195\n  * 168\n",
        "int s[] = {\n168,\n/* off:\n5,\n*/\n#if 0\n4,\n#else\n49195,\n#endif\n49326,\n0\n};\n",
        "PSK-AES128-GCM-SHA256:SRP-RSA-AES-256-CBC-SHA:ECDHE-ECDSA-AES128-GCM-SHA256:"
        "DHE-DSS-AES128-SHA:ECDHE-ECDSA-AES128-CCM8:@SECLEVEL=0\n",
        "1. PSK-AES128-GCM-SHA256\n2. ECDHE\u2011ECDSA-AES128-GCM-SHA256\n*****\n49326\n",
    ],
)
def test_files_as_people_bring_them(tmp_path, content):
    assert read(tmp_path, content) == THREE


A, B, OTHER = "PSK-AES128-GCM-SHA256", "ECDHE-ECDSA-AES128-CCM8", "AES256-SHA"
TWO = [168, 49326]


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        (f"suite;rank\n{A};2\n{B};1\n", "not as ids: 2, 1"),
        (f"{A} 47\n{B} 53\n", "not as ids: 47, 53"),
        (f"suite,bits\n{B},156\n{A},\n,4\n", "not as ids: 156"),
        ("cipher,order\n168,1\n49326,2\n", "labels: 1"),
        ("0xA8,1\n49326,2\n", "not as ids: 1, 2"),
        (f"{A}\n{B}, 5\n", "not as ids: 5"),
        (f"{B}, 168\n", "the ids of more suites: 168"),
        (f"Accepted {A}\nFailed   TLSv1.2 {OTHER}\nPreferred {B}\n", "turned off, left out: 2"),
        (f"Trying {A}...YES\nTrying {OTHER}...NO (alert)\n{B}\n", "turned off, left out: 2"),
        (f"{A}\n{OTHER} - not offered\n{B}\n", "turned off, left out: 2"),
        (f"name,enabled\n{A},yes\n{OTHER},no\n{B},\n", "turned off, left out: 3"),
        (f"Disabled:\n- {OTHER}\n- 47\nEnabled:\n- {A}\n- {B}\n", "turned off, left out: 2, 3"),
        (
            f'{{\n "rejected_suites": [\n  {{\n   "error": "alert",\n   "name": "{OTHER}"\n  }}\n'
            f' ],\n "accepted_suites": ["{A}", "{B}"]\n}}',
            "turned off, left out: 5",
        ),
        (
            f'{{"n": "{A}", "disabled": false}}\n{{"n": "{OTHER}", "enabled": false}}\n{B}',
            "turned off, left out: 2",
        ),
        (f"[tls]\n;; {OTHER}\n{A}\n<!--\n47\n-->\n{B} ~~{OTHER}~~\n", "as comments: 2"),
        (f"id;name\n168;{A}\n;{B}\n", "labels: 1"),
        (f"Use\n+ {A}\n+ {B}\\.\n".replace("-", "\\-"), "labels: 1"),
        (f"sigalgs: rsa_pss_rsae_sha256, ecdsa-with-SHA256\nsuites: {A}, {B}\n", "labels: 1"),
        (f"SignatureAlgorithms = ECDSA+SHA384:RSA+SHA256\nCiphers = {A}:{B}\n", "labels: 1"),
        (
            f"Not ECDHE+RSA here\nHIGH\nif (!ready)\n{A} as others failed it\n{B}\n",
            "labels: 1, 2, 3",
        ),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_only_what_a_file_chooses_is_taken_and_the_rest_is_named(tmp_path, content, remark):
    notes = []
    assert read(tmp_path, content, notes.append) == TWO
    assert any(note.endswith(f"{remark}.") for note in notes), notes


def by_openssl(string):
    names = subprocess.check_output(["openssl", "ciphers", string], text=True).strip().split(":")
    return [suite.id for suite in catalogue().values() if suite.openssl_name in names]


@pytest.mark.parametrize(
    ("line", "string"),
    [
        ("SSLCipherSuite {}", "kECDHE+aECDSA:!SHA1:!AESCCM"),
        ("ssl_ciphers '{}';", "HIGH"),
        ("ciphers {}", "ECDHE+AESGCM"),
        ("CipherString = {}", "DEFAULT@SECLEVEL=2"),
        ('"ciphers": "{}",', "AESGCM:RSA+SHA256:-AES128-GCM-SHA256"),
        ('ssl.cipher-list = "{}"', "EECDH+CHACHA20 PSK !MD5 !kRSAPSK"),
        ("{}", f"{A}:{OTHER}:!kRSA"),
    ],
)
def test_a_cipher_string_in_a_file_is_what_openssl_makes_of_it(tmp_path, line, string):
    notes = []
    assert read(tmp_path, line.format(string), notes.append) == by_openssl(string)
    assert "`openssl ciphers` makes" in notes[0]


def test_a_cipher_string_on_the_command_line(tmp_path):
    result = tlscost("suites", "--suites", "ECDHE:AESGMC:!SHA1", "--format", "json")
    assert [row["suite_id"] for row in json.loads(result.stdout)] == by_openssl("ECDHE:!SHA1")
    assert "`openssl ciphers` makes" in result.stderr and "no suite for AESGMC" in result.stderr
    same = tlscost("compare", FIXTURE, FIXTURE, "--suites", "PSK:!SHA1")
    assert "`openssl ciphers` makes" in same.stderr
    without = tlscost("suites", "--suites", "HIGH", env={"PATH": str(tmp_path)}, status=2)
    assert "needs the program `openssl`" in without.stderr


@pytest.mark.parametrize("output_format", ["table", "csv", "json", "markdown"])
def test_our_own_listing_reads_back(tmp_path, output_format):
    listing = tlscost("suites", "--suites", "44,168,49195,49326", "--format", output_format).stdout
    assert read(tmp_path, listing) == [44, *THREE]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("168\nTLS_PSK_WITH_AES_128_GCM_SHA265 old\n", "line 2: no suite matches"),
        ("168\nECDHE-ECDSA-AES128-CCM9\n", "line 2: .*Did you mean ECDHE-ECDSA-AES128-CCM"),
        ("168\n49999\n", "line 2: no mbedTLS suite has the id"),
        ("4 suites for the meter\n168\n", "line 1: cannot tell whether '4'"),
        ("168\nRSA+PSK\n", "line 2: .*finds no suite"),
        ("HIGH:\n!aNULL\n", "line 2: .*on one line"),
        ("HIGH:ECDHE-RSA-AES128-GCM-SHA265:!aNULL\n", "line 1: no suite matches"),
        ("".join(f"HIGH:!X{n}\n" for n in range(17)), "line 17: .*limit of 16"),
        ("ok: AES128-SHA; rejected: AES256-SHA\n", "line 1: cannot tell which"),
        ("Rejected AES128-SHA\n", "names no suite"),
        ("just a title\n", "names no suite"),
        (b"PK\x03\x04\0\0", "not a text file"),
        (b"1" * (LIMIT_BYTES + 1), "larger than the limit of 1 MiB"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_files_that_are_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@given(
    st.lists(st.sampled_from(list(catalogue().values())), min_size=1, max_size=6),
    st.sampled_from(["\n", "\r\n", "\r", ",", "; ", "\t", ":", "\n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["{0.name}", "{0.mbedtls_name}", "{0.id}", "0x{0.id:04x}", '"{0.name}"']),
    st.sampled_from([str.lower, str.upper]),
)
def test_any_spelling_and_layout(tmp_path_factory, suites, separator, encoding, spelling, case):
    text = case(separator.join(spelling.format(suite) for suite in suites))
    found = read(tmp_path_factory.getbasetemp(), text.encode(encoding))
    assert found == sorted({suite.id for suite in suites})


@given(st.binary(max_size=60) | st.text("0x1689,;*[]!-_ \nPSKid#/:+<", max_size=40))
def test_noise_gives_known_suites_or_a_clear_error(tmp_path_factory, content):
    try:
        found = read(tmp_path_factory.getbasetemp(), content)
    except InputError:
        return
    assert found
