"""The user's own build, from its compile_commands.json."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tlscost as api
from support import DEADLINE_S, PSK, RSA, rows, tlscost
from tlscost.cli.options.build import chosen_build, chosen_target
from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.configuration.presets import choose_preset
from tlscost.profiler.backends.mbedtls.configuration.settle import settle
from tlscost.profiler.backends.mbedtls.source import get_source
from tlscost.profiler.build import project
from tlscost.profiler.build.toolchain import NATIVE
from tlscost.profiler.progress import Progress

MODULES = """SSL_TLS_C SSL_CLI_C SSL_SRV_C SSL_PROTO_TLS1_2 CIPHER_C MD_C SHA256_C AES_C GCM_C
    KEY_EXCHANGE_PSK_ENABLED"""
HEADER = "".join(f"#define MBEDTLS_{name}\n" for name in MODULES.split())
CMAKE = """
cmake_minimum_required(VERSION 3.16)
project(sensor C)
file(GLOB sources "${TREE}/library/*.c")
add_library(tls STATIC ${sources})
target_include_directories(tls PUBLIC "my config" "${TREE}/include" "${TREE}/library")
target_compile_definitions(tls PUBLIC MBEDTLS_CONFIG_FILE="sensor_tls.h" SENSOR_RECORD_BYTES=2048)
add_executable(sensor main.c)
target_link_libraries(sensor tls)
"""
MAIN = """
#include <mbedtls/ssl.h>
int main(void) { return mbedtls_ssl_list_ciphersuites()[0] == 0; }
"""


@pytest.fixture(scope="module")
def source():
    return get_source("3.6", Progress())


@pytest.fixture
def database(source, tmp_path):
    def write(flags="", compiler="cc", tree=source.folder, more=(), **files):
        for name, text in files.items():
            (tmp_path / f"{name}.h").write_text(text)
        file = f"{tree}/library/ssl_tls.c"
        command = f"{compiler} {flags} -I{tree}/include -o ssl_tls.o -c {file}"
        entries = [{"directory": str(tmp_path), "command": command, "file": file}, *more]
        (path := tmp_path / project.DATABASE).write_text(json.dumps(entries))
        return path

    return write


def settled(source, path, **flags):
    return settle(source, choose_preset(chosen_build(config=path, **flags)), NATIVE)


@pytest.mark.slow
def test_a_cmake_project_gives_the_counts_of_its_header_and_optimisation(keys, source, tmp_path):
    (header := tmp_path / "my config/sensor_tls.h").parent.mkdir()
    header.write_text(f"{HEADER}#define MBEDTLS_SSL_IN_CONTENT_LEN SENSOR_RECORD_BYTES\n")
    (tmp_path / "CMakeLists.txt").write_text(CMAKE)
    (tmp_path / "main.c").write_text(MAIN)
    options = ["-DCMAKE_BUILD_TYPE=MinSizeRel", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    for command in (
        ["cmake", "-B", "build", f"-DTREE={source.folder}", *options],
        ["cmake", "--build", "build", "--parallel", "2"],
        ["build/sensor"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=DEADLINE_S)

    def counts(name, *flags):
        cells = ["--suites", PSK, "--levels", "low", "--engines", "callgrind", "--no-records"]
        said = tlscost("run", "--out", tmp_path / name, *cells, *flags).stderr
        return rows("table", tmp_path / name, "--view", "operations"), said

    from_build, said = counts("a", "--config", tmp_path / "build")
    by_hand = ["--config", header, "--library", "3.6", "--define", "SENSOR_RECORD_BYTES=2048"]
    assert from_build == counts("b", *by_hand, "--opt", "Os")[0]
    assert {row["status"] for row in from_build} == {"ok"}
    assert said.count(f"mbedTLS {source.version} in {source.folder}, -Os, 3 include folders") == 1
    build = api.load(tmp_path / "a").manifest["build"]
    assert (build["flags"][0], build["limits"]["MBEDTLS_SSL_IN_CONTENT_LEN"]) == ("-Os", 2048)
    assert str(tmp_path) not in json.dumps(build)


@pytest.mark.slow
def test_a_fork_that_needs_its_drivers_gives_way_to_upstream(keys, source, database, tmp_path):
    fork = shutil.copytree(source.folder, tmp_path / "fork")
    with (fork / "library/aes.c").open("a") as file:
        file.write('#include "vendor/aes_unit.h"\n')
    flags = "-mcpu=cortex-m0plus -mthumb -Os -I. '-DMBEDTLS_CONFIG_FILE=\"tls.h\"'"
    path = database(flags, "arm-none-eabi-gcc", fork, tls=HEADER)
    cells = ["--suites", PSK, "--levels", "low", "--no-records"]
    said = tlscost("run", "--out", tmp_path / "out", "--config", path, *cells).stderr
    assert "The target is cortex-m0, the emulated core nearest to -mcpu=cortex-m0plus" in said
    assert "does not build alone (aes.c includes vendor/aes_unit.h" in said
    results = api.load(tmp_path / "out")
    assert set(results.handshakes["status"] + results.handshakes["target"]) == {"okcortex-m0"}
    assert results.manifest["library"]["source_sha256"] == source.sha256
    assert [source.version] in results.manifest["build"]["not_reproduced"].values()
    assert (results.footprints["whole_flash_bytes"] > results.footprints["flash_bytes"]).all()


@pytest.mark.slow
def test_a_default_that_was_edited_in_place_does_not_stop_the_server(
    keys, source, database, tmp_path
):
    tree = shutil.copytree(source.folder, tmp_path / "tree")
    limit = "#define MBEDTLS_SSL_OUT_CONTENT_LEN 512\n"
    modules = """KEY_EXCHANGE_RSA_ENABLED RSA_C PKCS1_V15 BIGNUM_C OID_C ASN1_PARSE_C PK_C
        PK_PARSE_C X509_USE_C X509_CRT_PARSE_C"""
    text = HEADER + limit + "".join(f"#define MBEDTLS_{name}\n" for name in modules.split())
    (tree / "include/mbedtls/mbedtls_config.h").write_text(text)
    cells = ["--suites", RSA, "--levels", "normal", "--engines", "callgrind", "--no-records"]
    tlscost("run", "--out", tmp_path / "out", "--config", database(tree=tree), *cells)
    assert set(api.load(tmp_path / "out").handshakes["status"]) == {"ok"}


def test_options_come_by_every_way_that_a_build_passes_them(source, database, tmp_path):
    (tmp_path / "flags.rsp").write_text('-O2 -Os\n-isystem "." @"more flags"')
    (tmp_path / "more flags").write_text("-Wp,-DWITH_CCM -DMBEDTLS_DES_C -U MBEDTLS_DES_C")
    path = database(
        "@flags.rsp -imacros autoconf.h '-DMBEDTLS_CONFIG_FILE=<tls.h>' -DMBEDTLS_AES_ROM_TABLES",
        autoconf="#define CONFIG_MBEDTLS_OUT 1024\n",
        tls=f"""{HEADER}#include <sdk/not_generated_yet.h>
            #define MBEDTLS_SSL_OUT_CONTENT_LEN CONFIG_MBEDTLS_OUT
            #if defined(WITH_CCM) && !defined(CONFIG_MBEDTLS_NO_CCM)
            #define MBEDTLS_CCM_C
            #endif
        """,
    )
    request, result = chosen_build(config=tmp_path), settled(source, path)
    assert (request.library, choose_preset(request).optimisation) == (str(source.folder), "-Os")
    assert result.macros["MBEDTLS_SSL_OUT_CONTENT_LEN"] == "1024"
    assert {"MBEDTLS_CCM_C", "MBEDTLS_AES_ROM_TABLES"} <= result.macros.keys()
    assert "MBEDTLS_DES_C" not in result.macros
    assert list(result.not_reproduced.values()) == [["sdk/not_generated_yet.h"]]

    (tmp_path / "autoconf.h").unlink()
    with pytest.raises(InputError, match=r"autoconf\.h.*Build the project first"):
        settled(source, path)


def test_the_headers_name_in_quotes_finds_the_librarys_own_as_the_compiler_does(source, database):
    path = database("-I. '-DMBEDTLS_CONFIG_FILE=\"mbedtls_config.h\"'", mbedtls_config=HEADER)
    result = settled(source, path)
    assert "MBEDTLS_RSA_C" in result.macros
    assert "reads mbedTLS's own file" in result.remarks[0]
    real = [*shlex.split(json.loads(path.read_text())[0]["command"])[:4], "-E", "-dM"]
    real.append(source.folder / "include/mbedtls/version.h")
    assert b"MBEDTLS_RSA_C" in subprocess.check_output(real, cwd=path.parent)


def test_the_librarys_default_never_stands_for_the_projects_header(source, database, tmp_path):
    path = database("-isystem . '-DMBEDTLS_CONFIG_FILE=<mbedtls_config.h>'", mbedtls_config=HEADER)
    assert "MBEDTLS_RSA_C" not in settled(source, path).macros
    (tmp_path / "mbedtls_config.h").unlink()
    with pytest.raises(InputError, match=r"mbedtls_config\.h, which tlscost cannot find"):
        settled(source, path)


def test_what_esp_idf_adds_outside_the_library_is_named(source, database):
    text = "#define CONFIG_MBEDTLS_DYNAMIC_BUFFER 1\n#define CONFIG_MBEDTLS_GCM_C 1\n"
    result = settled(source, database("-include sdkconfig.h", sdkconfig=text))
    assert result.not_reproduced == {"dynamic buffers": ["CONFIG_MBEDTLS_DYNAMIC_BUFFER"]}


def test_another_compilers_optimisation_is_asked_for(database):
    path = database("--cpu=Cortex-M4 -Ohz", "iccarm")
    with pytest.raises(InputError, match="--opt"):
        choose_preset(chosen_build(config=path))
    request = chosen_build(config=path, opt="Os")
    assert choose_preset(request).optimisation == "-Os"
    assert chosen_target(None, request).name == "cortex-m4"


def test_nothing_in_the_file_is_run_and_what_is_not_passed_on_is_named(source, database, tmp_path):
    (tool := tmp_path / "tool").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    tool.chmod(0o755)
    (tmp_path / "cc1").symlink_to(tool)
    flags = f"-O2 -B{tmp_path}/ -wrapper {tool} -fplugin={tool}.so -flto -Wall -g3 '-DX=$({tool})'"
    other = {"directory": ".", "file": f"{source.folder}/library/aes.c", "arguments": ["cc", "-O3"]}
    result = settled(source, database(flags, f"ccache {tool}", more=[other]))
    assert result.not_reproduced == {
        "the compiler": ["tool"],
        "its flags": ["-B", "-wrapper", "tool", "-fplugin=tool.so", "-flto"],
        "files at another optimisation": ["aes.c"],
    }
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("command", "target", "optimisation"),
    [
        ("gcc -Wall", "host", "-O0"),
        ("arm-zephyr-eabi-gcc -mcpu=cortex-m33+nodsp -Oz", "cortex-m33", "-Os"),
        ("clang --target=thumbv7em-none-eabi -O2", "cortex-m4", "-O2"),
        ("clang -march=armv6-m -O", "cortex-m0", "-O1"),
        ("arm-none-eabi-gcc -mcpu=cortex-m7 -Ofast", "cortex-m4", "-O3"),
        ("riscv32-esp-elf-gcc -march=rv32imac_zicsr -Og", "esp32c6", "-Og"),
        ("riscv32-esp-elf-gcc -march=rv32imc_zicsr -Og", "esp32c3", "-Og"),
        ("/opt/xtensa-esp32s3-elf-gcc -mlongcalls -O2", "esp32c3", "-O2"),
        ("aarch64-linux-gnu-gcc -mcpu=cortex-a53 -O2", "host", "-O2"),
    ],
)
def test_the_core_is_the_default_target(database, command, target, optimisation):
    request = chosen_build(config=database(compiler=command))
    assert chosen_target(None, request).name == target
    assert chosen_target("cortex-m4", request).name == "cortex-m4"
    assert choose_preset(request).optimisation == optimisation


def test_a_file_as_windows_saves_it_and_with_arguments(database):
    path = database("-Os -DA=1 -Iinc")
    clean = chosen_build(config=path)
    (entry,) = json.loads(path.read_text())
    entry["arguments"] = shlex.split(entry.pop("command"))
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_text(json.dumps([entry], indent=2), encoding, newline="\r\n")
        assert chosen_build(config=path) == clean


def test_a_database_of_50_mb_is_read(database):
    flags = " ".join(f"-I/sdk/components/part{number}/include" for number in range(300))
    more = [
        {"directory": "/build", "file": f"/sdk/{n}.c", "command": f"cc {flags} -c /sdk/{n}.c"}
        for n in range(5000)
    ]
    path = database("-Og", more=more)
    assert path.stat().st_size > 50e6
    assert chosen_build(config=path).config.optimisation == "-Og"


def test_what_is_no_build_of_the_library_is_refused(database, tmp_path):
    def refused(cause, config=tmp_path / project.DATABASE):
        assert cause in tlscost("suites", "--config", config, status=2).stderr

    refused("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", tmp_path)
    path = database("@gone.rsp")
    refused("response file gone.rsp is missing")
    (tmp_path / "gone.rsp").write_text("@gone.rsp")
    refused("nested without end")
    database(tree=tmp_path / "4")
    refused("is not on this machine")
    version = '#define MBEDTLS_VERSION_STRING "5.0.0"'
    for name, text in {"library/ssl_tls.c": "", "include/mbedtls/build_info.h": version}.items():
        (tmp_path / "4" / name).parent.mkdir(parents=True)
        (tmp_path / "4" / name).write_text(text)
    refused("is mbedTLS 5.0.0; the harness needs 2.7 to 4.1")
    path.write_text('[{"directory": ".", "file": "main.c", "command": "cc -c main.c"}]')
    refused("compiles no TLS library")
    path.write_text('{"MBEDTLS_AES_C": true}')
    refused("is no compilation database")
    with path.open("w") as file:
        file.truncate(project.LIMIT_BYTES + 1)
    refused("larger than the limit of 256 MiB")
    for name in ("app", "boot"):
        (tmp_path / name).mkdir()
        (tmp_path / name / path.name).touch()
    path.unlink()
    refused("holds several builds", tmp_path)


WORDS = ["-I", "-D", "-U", "-include", "-Wp,", "-O", "-fplugin=", "-B", "@", "-o", "A", "=", "/"]


@given(st.lists(st.sampled_from([*WORDS, " ", " ", '"', "\\", "\n", "\0", "é", ","]), max_size=12))
def test_only_known_flags_ever_reach_the_compiler(source, tmp_path_factory, words):
    file = f"{source.folder}/library/ssl_tls.c"
    entry = {"directory": ".", "file": file, "command": f"cc -c {''.join(words)}"}
    (path := tmp_path_factory.getbasetemp() / "fuzzed.json").write_text(json.dumps([entry]))
    try:
        found = project.read_project(path, {"ssl_tls.c": "mbedTLS"})
    except InputError:
        return
    assert all(flag[:2] == "-I" and Path(flag[2:]).is_absolute() for flag in found.search_flags)
    assert all(flag[:2] in ("-D", "-U") and flag[2].isalpha() for flag in found.macro_flags)
    assert not set("".join(found.forced_includes)) & set('"\n')
    assert found.optimisation in ("-O0", "-O1", "")
