"""What wolfSSL is built with: the default, a user's header or build, and the flags."""

import json

import pytest

from tlscost.errors import InputError
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.backends.wolfssl.library import configure_library
from tlscost.profiler.build.project import read_project
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.progress import Progress
from tlscost.targets import HOST, TARGETS

pytestmark = pytest.mark.usefixtures("wolfssl_source")

FIRMWARE = """
#ifndef USER_SETTINGS_H
#define USER_SETTINGS_H
#include <stdint.h>
#include "board.h"
#define FREERTOS
#define WOLFSSL_STM32F4
#define XMALLOC_OVERRIDE
#define XMALLOC(size, heap, type) pvPortMalloc(size)
extern int board_random(void);
#define CUSTOM_RAND_GENERATE board_random
#define NO_WOLFSSL_SERVER
#define HAVE_ECC
#define WOLFSSL_HAVE_SP_ECC
#define WOLFSSL_SP_ARM_CORTEX_M_ASM
#define KEY_BYTES 48
#define MAX_PSK_KEY_LEN KEY_BYTES
#define LED_PIN 5
#define WOLFSSL_TSL13
#if defined(WITH_RSA)
#define WC_RSA_PSS
#else
#define NO_RSA
#endif
#endif
"""


def configured(target=HOST, **fields):
    request = BuildRequest("wolfssl", library_name="wolfssl", **fields)
    return configure_library(request, target, Progress())


@pytest.fixture
def header(tmp_path):
    (path := tmp_path / "user_settings.h").write_text(FIRMWARE)
    return path


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("esp32c3", "SP math in C, ML-KEM built in, cache-hardened AES"),
        ("cortex-m0", "SP math in Thumb assembly, ML-KEM built in"),
        ("cortex-m33", "SP math in Cortex-M assembly, ML-KEM built in"),
    ],
)
def test_the_default_is_hardened_and_names_what_decides_a_comparison(target, words):
    library = configured(TARGETS[target])
    build = library.describe()
    assert build.description == f"with {words}"
    assert {"ECC_TIMING_RESISTANT", "WC_RSA_BLINDING"} <= library.in_effect.keys()
    assert not {"WC_NO_CACHE_RESISTANT", "WC_NO_HARDEN"} & library.in_effect.keys()
    assert (build.overridden, build.not_reproduced) == ({}, {})


def test_without_ml_kem_nothing_of_it_is_left():
    library = configured(undefines=("WOLFSSL_HAVE_MLKEM",))
    assert not {"WOLFSSL_SHA3", "WOLFSSL_PQC_HYBRIDS"} & library.in_effect.keys()
    assert "ML-KEM" not in library.describe().description


def test_a_firmwares_header_keeps_its_options_and_each_change_is_named(header):
    library = configured(config=header)
    build = library.describe()
    kept = {"HAVE_ECC": "", "NO_RSA": "", "MAX_PSK_KEY_LEN": "KEY_BYTES", "KEY_BYTES": "48"}
    assert kept.items() <= build.configuration.items()
    assert not {"LED_PIN", "UINT8_MAX", "FREERTOS", "HAVE_AESGCM"} & build.configuration.keys()
    named = {name for names in build.overridden.values() for name in names}
    assert {"FREERTOS", "WOLFSSL_STM32F4", "XMALLOC", "CUSTOM_RAND_GENERATE", "XTIME"} <= named
    assert "WOLFSSL_SP_ARM_CORTEX_M_ASM" in named
    assert build.not_reproduced == {
        "includes that were not found": ["board.h"],
        f"unknown to wolfSSL {library.release.version}": ["WOLFSSL_TSL13"],
    }
    assert (library.peers, build.config, build.description) == (("client",), header.name, "")


def test_assembly_stays_on_its_own_core_and_a_header_sees_the_flags(header):
    macros = configured(TARGETS["cortex-m4"], config=header, defines=(("WITH_RSA", ""),)).in_effect
    assert {"WOLFSSL_SP_ARM_CORTEX_M_ASM", "WC_RSA_PSS"} <= macros.keys()
    assert "NO_RSA" not in macros


def test_a_build_folder_gives_its_flags_and_its_header(header, wolfssl_source):
    file = wolfssl_source.folder / "src/wolfio.c"
    command = f"gcc -Os -DWOLFSSL_USER_SETTINGS -DWITH_RSA -DHAVE_AESCCM -isystem . -c {file}"
    entries = [{"directory": str(header.parent), "file": str(file), "command": command}]
    (header.parent / "compile_commands.json").write_text(json.dumps(entries))
    library = configured(config=read_project(header.parent, {"wolfio.c": "wolfSSL"}))
    assert library.optimisation == "-Os"
    assert {"HAVE_AESCCM", "WC_RSA_PSS", "HAVE_ECC"} <= library.settled.macros.keys()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("int main(void) { return 0; }\n", "sets no option of wolfSSL"),
        ("CONFIG_WOLFSSL=y\n", "sets no option of wolfSSL"),
        ("#define HAVE_ECC\n#if 1\n", "cannot be read: .*unterminated #if"),
        ('#define HAVE_ECC\n#error "pick a board"\n', "cannot be read: #error .pick a board"),
        ('#define HAVE_ECC\n#include "sdkconfig.h"\n', "sdkconfig.h, .* --include-dir"),
        ("#define WOLFCRYPT_ONLY\n", "neither a TLS client nor a server"),
    ],
)
def test_a_wrong_header_is_refused_before_anything_is_built(header, text, words):
    header.write_text(text)
    request = BuildRequest("wolfssl", library_name="wolfssl", config=header)
    with pytest.raises(InputError, match=words):
        backend_named("wolfssl").build(request, HOST, 1, Progress())


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"defines": (("WOLFSSL_SMAL_STACK", ""),)}, "Did you mean WOLFSSL_SMALL_STACK"),
        ({"defines": (("NO_RSA", "0"),)}, "any value turns on"),
        ({"preset": "thesis"}, "a build of mbedTLS"),
    ],
)
def test_a_wrong_flag_is_refused(fields, words):
    with pytest.raises(InputError, match=words):
        configured(**fields)
