"""From flags, headers and sdkconfigs to macros. Nothing here compiles the library."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT
from tlscost.cli.options.build import PresetName, chosen_build
from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.backend import Mbedtls
from tlscost.profiler.backends.mbedtls.configuration import sdkconfig_options
from tlscost.profiler.backends.mbedtls.configuration.config_file import ConfigFile, read_config_file
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import is_option
from tlscost.profiler.backends.mbedtls.configuration.presets import choose_preset
from tlscost.profiler.backends.mbedtls.configuration.sdkconfig import read_sdkconfig
from tlscost.profiler.backends.mbedtls.configuration.settle import settle
from tlscost.profiler.backends.mbedtls.library import build_library
from tlscost.profiler.backends.mbedtls.source import get_source
from tlscost.profiler.build.request import BuildRequest, parse_macro_flags
from tlscost.profiler.build.toolchain import NATIVE, toolchain_for
from tlscost.profiler.progress import Progress
from tlscost.store.conditions import RecordOptions
from tlscost.targets import HOST, TARGETS

CLIENT = "#define MBEDTLS_SSL_TLS_C\n#define MBEDTLS_SSL_CLI_C\n"
OPTION_NAMES = [option.name for option in sdkconfig_options.OPTIONS]


@pytest.fixture(scope="module")
def trees():
    return {series: get_source(series, Progress()) for series in ("2.28", "3.6")}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="my config.h", encoding="utf-8"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return save


def asked(config=None, defines=(), undefines=(), library=None, opt=None, folders=()):
    return chosen_build(library, PresetName.DEFAULT, opt, defines, undefines, config, folders)


def settled(trees, request, toolchain=NATIVE):
    return settle(trees[request.library], choose_preset(request), toolchain)


def names(macros):
    return {name.removeprefix("MBEDTLS_") for name in macros}


@pytest.mark.parametrize(
    ("defines", "undefines", "cause"),
    [
        ([], ["MBEDTLS_ECP_NIST_OPTM"], "Did you mean MBEDTLS_ECP_NIST_OPTIM"),
        (["ecp_nist_optim"], [], r"Did you mean MBEDTLS_ECP_NIST_OPTIM\?"),
        (["MBEDTLS_SSL_PROTO_TLS1_3"], [], "2.28.* has no option"),
        (["MBEDTLS_ECP_NIST_OPTIM=0"], [], "is a switch"),
        (["MBEDTLS_ECP_WINDOW_SIZE"], [], "needs a value"),
        (["MBEDTLS_ECP_WINDOW_SIZE=2", "MBEDTLS_ECP_WINDOW_SIZE=3"], [], "two values"),
        (["MBEDTLS_AES_C"], ["MBEDTLS_AES_C"], "in both"),
        (["MBEDTLS_ECP_WINDOW_SIZE=2\n#undef MBEDTLS_AES_C"], [], "numbers, names and arithmetic"),
        (["MBEDTLS_ECP_WINDOW_SIZE=2 /*"], [], "numbers, names and arithmetic"),
        ([], ["MBEDTLS_AES_C,MBEDTLS_DES_C"], "one full name for each flag"),
        ([], ["MBEDTLS_SSL_CLI_C", "MBEDTLS_SSL_SRV_C"], "neither a TLS client nor a server"),
    ],
)
def test_flags_that_would_not_do_what_they_say(trees, defines, undefines, cause):
    with pytest.raises(InputError, match=cause):
        settled(trees, asked(None, defines, undefines))


@given(st.text("A_1 =\n\r\\/*#\"';(", max_size=8))
def test_a_value_stays_on_its_line(text):
    try:
        ((_, value),), _ = parse_macro_flags([f"MBEDTLS_X={text}"], [])
    except InputError:
        return
    assert not re.search(r"[\n\r\\#\"';]|/[/*]", value)


def test_flags_come_after_the_file_and_before_the_overrides(trees, saved):
    file = saved(f"{CLIENT}#define MBEDTLS_ECP_WINDOW_SIZE 6\n#define MBEDTLS_DES_C\n")
    defines = ["MBEDTLS_ECP_WINDOW_SIZE=2", "MBEDTLS_AESNI_C", "MBEDTLS_AES_ALT"]
    result = settled(trees, asked(file, defines, ["MBEDTLS_DES_C"]))
    assert result.macros["MBEDTLS_ECP_WINDOW_SIZE"] == "2"
    assert names(result.macros) & {"DES_C", "AESNI_C", "AES_ALT"} == {"AESNI_C"}
    assert ["MBEDTLS_AES_ALT"] in result.overridden.values()


def test_a_target_leaves_out_curves_only_from_the_default(trees, saved):
    curve, toolchain = "MBEDTLS_ECP_DP_BP256R1_ENABLED", toolchain_for(TARGETS["cortex-m4"])
    assert curve not in settled(trees, asked(), toolchain).macros
    for_a_group = Mbedtls().with_needed_options(
        asked(), TARGETS["cortex-m4"], RecordOptions(), ["brainpoolP256r1"]
    )
    assert curve in settled(trees, for_a_group, toolchain).macros
    file = saved(f"{CLIENT}#ifdef __arm__\n#define {curve}\n#endif\n#define MBEDTLS_FS_IO\n")
    macros = settled(trees, asked(file), toolchain).macros
    assert (curve in macros, "MBEDTLS_FS_IO" in macros) == (True, False)


def test_a_header_with_its_neighbours_and_its_hardware(trees, saved):
    saved("#define BOARD_BYTES (2 * 1024)\n#define MBEDTLS_SHA256_ALT\n", "port/board.h")
    saved("#define PSA_WANT_ALG_GCM 1\n", "wants.h")
    saved("#define MBEDTLS_GCM_C\n", "more.h")
    hooks = [
        "THREADING_C",
        "THREADING_ALT",
        "MEMORY_BUFFER_ALLOC_C",
        "ENTROPY_HARDWARE_ALT",
        "AESNI_C",
    ]
    text = "".join(f"#define MBEDTLS_{n}\n" for n in [*hooks, "PSA_CRYPTO_CONFIG", "AES_CC"])
    text += f"""{CLIENT}#include "port/board.h"
        #define MBEDTLS_CONFIG_VERSION 0x03000000
        #define MBEDTLS_SSL_IN_CONTENT_LEN BOARD_BYTES // half would do
        #define MBEDTLS_PLATFORM_CALLOC_MACRO pvPortCalloc
        #define MBEDTLS_USER_CONFIG_FILE "more.h"
        #define MBEDTLS_PSA_CRYPTO_CONFIG_FILE "wants.h"
        #include "mbedtls/check_config.h"
    """
    result = settled(trees, asked(saved(text)))
    assert result.macros["MBEDTLS_SSL_IN_CONTENT_LEN"] == "(2 * 1024)"
    added = {"PLATFORM_C", "PLATFORM_MEMORY", "HMAC_DRBG_C", "MD_C"}
    assert names(result.macros) == added | {
        *("SSL_TLS_C", "SSL_CLI_C", "GCM_C", "AES_CC", "CONFIG_VERSION", "SSL_IN_CONTENT_LEN"),
        *("PSA_CRYPTO_CONFIG", "PSA_WANT_ALG_GCM"),
    }
    overridden = names(name for each in result.overridden.values() for name in each)
    assert overridden == {*hooks, *added, "SHA256_ALT", "PLATFORM_CALLOC_MACRO"}
    assert list(result.not_reproduced.values()) == [["MBEDTLS_AES_CC"]]


@pytest.mark.parametrize("text", [CLIENT, "CONFIG_MBEDTLS_TLS_CLIENT_ONLY=y\nCONFIG_X=y\n"])
def test_a_file_as_windows_saves_it(trees, saved, text):
    clean = settled(trees, asked(saved(text)))
    assert clean.peers == ["client"]
    for encoding in ("utf-8-sig", "utf-16"):
        assert settled(trees, asked(saved(text.replace("\n", "\r\n"), encoding=encoding))) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'{CLIENT}#include "/no/rtos.h"\n', "my config.h includes /no/rtos.h in line 3"),
        (f'{CLIENT}#include "os.h"\n#error no RTOS\n', "os.h, .* #error no RTOS.*--include-dir"),
        (f"{CLIENT}#if 1\n", r"build: my config.h:3: error: unterminated #if"),
        (f"{CLIENT}#error choose a board\n", "#error choose a board"),
        (
            '#include "mbedtls/config.h"\n#undef MBEDTLS_HMAC_DRBG_C\n',
            "MBEDTLS_ECDSA_DETERMINISTIC defined, .*looks for MBEDTLS_HMAC_DRBG_C",
        ),
        ("#define MBEDTLS_AES_C\n", 'begin it with #include "mbedtls/config.h"'),
        ('#include "mbedtls/config.h"\n#undef MBEDTLS_SSL_TLS_C\n', "neither a TLS client"),
        (
            '#include "mbedtls/config.h"\n#undef MBEDTLS_ECP_DP_SECP521R1_ENABLED\n'
            "#undef MBEDTLS_ECP_DP_BP512R1_ENABLED\n#define MBEDTLS_ECP_MAX_BITS 400\n",
            r"400 bits do not hold Curve448 \(MBEDTLS_ECP_DP_CURVE448_ENABLED\)\..*--library PATH",
        ),
        ("CONFIG_MBEDTLS_TLS_DISABLED=y\n", "neither a TLS client nor a server"),
        ("CONFIG_MBEDTLS_SSL_IN_CONTENT_LEN=4k\n", "to '4k'. Give it a number"),
        ("CONFIG_MBEDTLS=y\nCONFIG_MBEDTLS_BUILTIN=y\n", "Zephyr.*pass the build folder"),
        ("CONFIG_NET_SOCKETS_SOCKOPT_TLS=y\n", "Zephyr.*pass the build folder"),
        (f"{CLIENT}<<<<<<< HEAD\n", "a merge conflict or a control code in line 3"),
        ("", "sets no option of mbedTLS"),
        ("#" * 2**22 + "\n", "larger than the limit"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_configuration_that_cannot_build_gives_its_cause(trees, saved, text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        request = asked(saved(text))
        build_library(trees[request.library], choose_preset(request), 1, Progress())
    assert len(str(caught.value)) < 600
    assert "\n" not in str(caught.value)


def test_a_header_in_another_folder_needs_the_flag_that_its_error_names(trees, saved):
    shared = saved(f"{CLIENT}#define MBEDTLS_SHA384_C\n", "common/radio.h")
    file = saved('#include "radio.h"\n', "app/config.h")
    with pytest.raises(InputError, match=r"radio\.h, which tlscost cannot find.*--include-dir"):
        settled(trees, asked(file))
    request = asked(file, folders=[shared.parent])
    assert (request.library, settled(trees, request).peers) == ("3.6", ["client"])
    with pytest.raises(InputError, match="is no folder"):
        asked(file, folders=[shared])


def test_the_platforms_headers_are_left_out_and_named(trees, saved):
    saved('#include <soc/pins.h>\n#ifndef CHIP\n#error "which chip?"\n#endif\n', "board.h")
    text = f"""{CLIENT}#include "board.h"
        #include "../../rtos/heap.h"
        #define MBEDTLS_SHA224_C
        #ifdef RTOS_HAS_HEAP
        #define MBEDTLS_PLATFORM_CALLOC_MACRO RTOS_CALLOC
        #endif
    """
    request = asked(saved(text))
    result = settled(trees, request)
    assert (request.library, result.peers) == ("3.6", ["client"])
    assert list(result.not_reproduced.values()) == [["soc/pins.h", "../../rtos/heap.h"]]


@pytest.mark.parametrize(
    "lines",
    [
        "#if BOARD_RAM\n#define MBEDTLS_GCM_C\n#endif",
        "#ifndef BOARD_RAM\n#define MBEDTLS_AES_ROM_TABLES\n#endif",
        "#if BOARD_RAM > 65536\n#define MBEDTLS_GCM_C\n#endif",
        "#if BOARD_RAM == 131072\n#define MBEDTLS_GCM_C\n#endif",
        "#define SHARE (BOARD_RAM / 8)\n#define MBEDTLS_SSL_IN_CONTENT_LEN SHARE",
    ],
)
def test_options_that_depend_on_a_missing_header_are_never_guessed(trees, saved, lines):
    file = saved(f'{CLIENT}#include "board.h"\n{lines}\n')
    with pytest.raises(InputError, match=r"board\.h.*depend on BOARD_RAM.*--include-dir"):
        settled(trees, asked(file))
    told = settled(trees, asked(file, ["BOARD_RAM=131072"]))
    saved("#define BOARD_RAM 131072\n", "board.h")
    assert told.macros == settled(trees, asked(file)).macros

    saved("", "board.h")
    assert "depend on BOARD_RAM" in settled(trees, asked(file)).remarks[0]
    assert not settled(trees, asked(file, undefines=["BOARD_RAM"])).remarks
    with pytest.raises(InputError, match="has no option BOARD_ROM"):
        settled(trees, asked(file, ["BOARD_ROM"]))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("#if defined(A) && defined(B)\n#define MBEDTLS_GCM_C\n#endif", "A, B"),
        ("#ifdef MBEDTLS_OF_OUR_OWN\n#define MBEDTLS_GCM_C\n#endif", "MBEDTLS_OF_OUR_OWN"),
        ("#define MBEDTLS_SSL_IN_CONTENT_LEN (size_t)configRECORD", "configRECORD,"),
    ],
)
def test_any_name_that_decides_an_option_is_found(trees, saved, lines, cause):
    with pytest.raises(InputError, match=f"depend on {cause}"):
        settled(trees, asked(saved(f'{CLIENT}#include "board.h"\n{lines}\n')))


def test_the_default_never_passes_for_a_file_of_the_users_in_silence(trees, saved):
    theirs, file = saved(CLIENT, "common/config.h"), saved('#include "config.h"\n', "app/tls.h")
    assert "taken as mbedTLS's default" in settled(trees, asked(file)).remarks[0]
    found = settled(trees, asked(file, folders=[theirs.parent]))
    assert (found.remarks, found.peers) == ([], ["client"])


@pytest.mark.parametrize(
    "line", ['#include "tls_options.h"', '#define MBEDTLS_USER_CONFIG_FILE "more.h"']
)
def test_a_missing_header_of_options_is_never_left_out(trees, saved, line):
    with pytest.raises(InputError, match="seems to hold options"):
        settled(trees, asked(saved(f"{CLIENT}{line}\n")))


@pytest.mark.parametrize(
    "text",
    ["#undef MBEDTLS_DES_C\n#define MBEDTLS_AES_C\n", "#define MBEDTLS_ECP_WINDOW_SIZE 2\n"],
)
@pytest.mark.parametrize("series", ["2.28", "3.6"])
def test_a_header_that_only_amends_is_laid_over_the_default(trees, saved, series, text):
    result = settled(trees, asked(saved(text), library=series))
    assert "laid over the default" in result.remarks[0]
    whole = saved(f'#include "mbedtls/{trees[series].config_header}"\n{text}', "whole.h")
    assert result.macros == settled(trees, asked(whole, library=series)).macros


@pytest.mark.parametrize(
    ("text", "series", "is_guess"),
    [
        ('#include "../shared/tls.h"', "3.6", False),
        ("#undef MBEDTLS_SSL_PROTO_TLS1_3", "3.6", False),
        ("#if MBEDTLS_VERSION_MAJOR >= 3\n#define MBEDTLS_SHA224_C\n#endif", "3.6", False),
        ('#include "mbedtls/config.h"', "2.28", False),
        (f"{CLIENT}#if 0\n#define MBEDTLS_SHA384_C\n#endif", "2.28", True),
        (CLIENT, "2.28", True),
    ],
)
def test_the_version_is_judged_after_preprocessing(saved, text, series, is_guess):
    saved("#define MBEDTLS_SHA384_C\n", "shared/tls.h")
    file = saved(text, "app/config.h")
    assert asked(file).library == series
    said = asked(file).remark
    assert ("no sign of its version" in said and "--library" in said) == is_guess
    assert not asked(file, library="2.28").remark


def test_a_configuration_of_mbedtls_4_chooses_it(trees, saved):
    second = saved("#define PSA_WANT_ALG_CCM 1\n", "algorithms.h")
    with pytest.raises(InputError, match="second header of mbedTLS 4"):
        asked(second)
    with pytest.raises(InputError, match="second header of mbedTLS 4"):
        settled(trees, asked(second, library="3.6"))
    for text in (
        f"{CLIENT}#define MBEDTLS_KEY_EXCHANGE_PSK_ENABLED\n",
        "#define MBEDTLS_CONFIG_VERSION 0x04000000\n",
        "# Espressif IoT Development Framework (ESP-IDF) 6.0.0\nCONFIG_A=y\n",
        "CONFIG_MBEDTLS_VER_4_X_SUPPORT=y\n",
    ):
        assert asked(saved(text)).library == "4"


def test_an_sdkconfig_of_release_4_means_2_28(trees, saved):
    for text in ("# (ESP-IDF) 4.4.8 Project\nCONFIG_A=y\n", "CONFIG_MBEDTLS_SSL_PROTO_TLS1=y\n"):
        request = asked(saved(text))
        result = settled(trees, request)
        assert (request.library, result.macros["MBEDTLS_ECP_FIXED_POINT_OPTIM"]) == ("2.28", "1")
        assert names(result.macros) & {"ARC4_C", "SSL_PROTO_TLS1"} == {"SSL_PROTO_TLS1"}
        assert "ESP-IDF 4" in result.remarks[0]
        assert "unknown options" not in result.not_reproduced
    macros = settled(trees, asked(saved("CONFIG_MBEDTLS_RC4_ENABLED=y\n"))).macros
    assert names(macros) & {"ARC4_C", "REMOVE_ARC4_CIPHERSUITES"} == {"ARC4_C"}


def test_an_sdkconfig_for_another_chip_says_so(trees, saved):
    for chip, notes in (("esp32s3", 1), ("esp32c3", 0)):
        request = asked(saved(f'CONFIG_IDF_TARGET="{chip}"\n'))
        remarks = settled(trees, request, toolchain_for(TARGETS["esp32c3"])).remarks
        assert [f"is for the {chip}" in each for each in remarks] == [True] * notes


def test_an_option_of_another_component_selects_key_exchanges(trees, saved):
    text = "CONFIG_ESP_TLS_PSK_VERIFICATION=y\nCONFIG_MBEDTLS_KEY_EXCHANGE_PSK=n\n"
    macros = settled(trees, asked(saved(text))).macros
    with_psk = {
        name for name in names(macros) if re.fullmatch(r"KEY_EXCHANGE_\w*PSK_ENABLED", name)
    }
    assert with_psk == {f"KEY_EXCHANGE_{each}_ENABLED" for each in ("PSK", "ECDHE_PSK", "RSA_PSK")}


def test_an_sdkconfig_has_the_sdks_defaults_and_dependencies(trees, saved):
    file = saved(
        """CONFIG_MBEDTLS_SSL_PROTO_TLS1_3=y
        CONFIG_MBEDTLS_SSL_IN_CONTENT_LEN=0x2000
        CONFIG_MBEDTLS_KEY_EXCHANGE_PSK=y
        # CONFIG_MBEDTLS_ECDSA_C is not set
        CONFIG_MBEDTLS_HARDWARE_SHA=n
        CONFIG_MBEDTLS_DYNAMIC_BUFFER=y
        CONFIG_MBEDTLS_NEW_THING=y
        CONFIG_BOOTLOADER_COMPILER_OPTIMIZATION_SIZE=y
        """
    )
    result = settled(trees, asked(file))
    sizes = ("SSL_IN_CONTENT_LEN", "SSL_OUT_CONTENT_LEN", "ECP_FIXED_POINT_OPTIM")
    assert [result.macros[f"MBEDTLS_{name}"] for name in sizes] == ["8192", "4096", "0"]
    on = {"SSL_PROTO_TLS1_3", "HKDF_C", "KEY_EXCHANGE_ECDHE_RSA_ENABLED", "AES_ROM_TABLES"}
    off = {"KEY_EXCHANGE_PSK_ENABLED", "KEY_EXCHANGE_ECDHE_ECDSA_ENABLED", "HAVE_TIME_DATE"}
    assert names(result.macros) & {*on, *off, "CIPHER_NULL_CIPHER", "CHACHA20_C"} == on
    assert {name[15:] for each in result.not_reproduced.values() for name in each} == {
        *("HARDWARE_AES", "HARDWARE_MPI", "ROM_MD5"),
        *("CERTIFICATE_BUNDLE", "DYNAMIC_BUFFER", "NEW_THING"),
    }
    assert (asked(file).library, choose_preset(asked(file)).optimisation) == ("3.6", "-Og")
    chosen = asked(file, library="2.28", opt="O3")
    assert (chosen.library, choose_preset(chosen).optimisation) == ("2.28", "-O3")


def test_the_idf_applications_own_defaults_are_all_understood():
    file = read_config_file(ROOT / "esp32/idf/sdkconfig.defaults")
    assert set(read_sdkconfig(file, (3, 6), HOST).not_reproduced) == {
        "hardware accelerators",
        "code in ROM",
    }
    assert choose_preset(asked(file.path)).optimisation == "-O2"


def test_every_macro_of_the_sdkconfig_table_exists(trees):
    """One that a tree lacks is dropped in silence, so a slip in the table would be too."""
    macros = read_sdkconfig(
        ConfigFile(Path("sdkconfig"), "(ESP-IDF) 4.4", True), (3, 6), HOST
    ).macros
    assert [name for name in macros if not any(is_option(t, name) for t in trees.values())] == []


@given(st.dictionaries(st.sampled_from(OPTION_NAMES), st.sampled_from(["y", "n", "512", "", "é"])))
def test_an_sdkconfig_reads_the_same_in_any_order_or_is_refused(settings):
    lines = [f"CONFIG_MBEDTLS_{name}={value}" for name, value in settings.items()]

    def read(each):
        try:
            return read_sdkconfig(
                ConfigFile(Path("sdkconfig"), "\n".join(each), True), (3, 6), HOST
            )
        except InputError as error:
            return str(error)

    result = read(lines)
    assert result == read(reversed(lines))
    assert isinstance(result, str) or all(
        re.fullmatch(r"\d*", v or "") for v in result.macros.values()
    )


def test_no_flag_is_the_default_request():
    assert asked() == BuildRequest()
