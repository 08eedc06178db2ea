"""Only the files in a folder named after a TLS library may know that library."""

import re
import subprocess

import pytest

from support import ROOT
from tlscost.profiler.build.harness_files import HARNESS
from tlscost.profiler.build.programs import HARNESS_FLAGS
from tlscost.profiler.build.toolchain import NATIVE

LIBRARY_NAME = re.compile(r"\b(?:mbedtls|psa|wolfssl|wc)[_/]\w+", re.IGNORECASE)
COMMENT_OR_ERROR = re.compile(r"/\*.*?\*/|^#error [^\n]*", re.DOTALL | re.MULTILINE)
# ESP-IDF's allocator and accelerators are those of its own mbedTLS.
SDK_GLUE = ("mbedtls_memory", "mbedtls_warm_up")


def ports(pattern):
    folders = ("harness", "client", "server", "esp32/c3", "esp32/idf/main")
    files = [file for folder in folders for file in (ROOT / folder).rglob(pattern)]
    return [
        file
        for file in sorted(files)
        if not {"mbedtls", "wolfssl"} & set(file.relative_to(ROOT).parts)
        and file.stem not in SDK_GLUE
    ]


def test_no_port_names_the_library():
    files = ports("*.[chS]")
    assert ROOT / "harness/tls.h" in files and len(files) > 60
    named = {
        (file.relative_to(ROOT).as_posix(), name)
        for file in files
        for name in LIBRARY_NAME.findall(COMMENT_OR_ERROR.sub("", file.read_text()))
    }
    assert named == {("esp32/idf/main/main.c", "mbedtls_warm_up")}


@pytest.mark.parametrize("program", ["host/counted", "host/timed", "device/handshakes"])
def test_a_program_needs_only_the_tables_of_tls_h(program, tmp_path):
    """It is compiled with no header of the library, and joined into one object."""
    platform = program.partition("/")[0]
    folders = ["core", platform, program, *(["device/bare"] if platform == "device" else [])]
    files = [file for folder in folders for file in (HARNESS / folder).glob("*.c")]
    command = [NATIVE.compiler, *HARNESS_FLAGS, "-O0", "-iquote", HARNESS, "-H", "-r", *files]
    headers = subprocess.run(
        [*command, "-o", tmp_path / "program.o"], check=True, capture_output=True, text=True
    ).stderr
    # The machine may have a library's headers where the compiler looks by itself.
    assert "/tls.h" in headers and not re.search(r"/(mbedtls|psa)/\w+\.h$", headers, re.MULTILINE)
    listing = subprocess.run(
        ["nm", "-u", tmp_path / "program.o"], check=True, capture_output=True, text=True
    ).stdout
    tables = {"tlscost_linked_library", "tlscost_linked_tls"}
    if platform == "host":
        tables.add("tlscost_linked_remote_tls")
    if program == "host/counted":
        tables.add("tlscost_linked_memoiser")
    assert set(re.findall(r"\w*(?:tlscost|mbedtls|psa)_\w+", listing, re.IGNORECASE)) == tables
