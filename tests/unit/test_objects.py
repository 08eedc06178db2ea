"""The cache of objects: it never hands back stale code, and it compiles no more than it must."""

import platform
import shutil
import subprocess

import pytest

from tlscost.profiler import processes
from tlscost.profiler.build import includes
from tlscost.profiler.build.objects import Compiler, Unit
from tlscost.profiler.build.toolchain import NATIVE

FILES = {
    # As in mbedTLS 3, the first header derives options, and names them all.
    "mbedtls/build_info.h": "#pragma once\n#include MBEDTLS_CONFIG_FILE\n"
    "#if defined(FAST) && !defined(UNUSED)\n#define DERIVED\n#endif\n",
    "common.h": '#include "mbedtls/build_info.h"\n/* WINDOW is for window.c. */\n',
    "deep.h": "#ifdef DERIVED\n#define SPEED 2\n#else\n#define SPEED 1\n#endif\n",
    "speed.h": '#include "deep.h"\n',
    "speed.c": '#include "common.h"\n#include "speed.h"\nint speed(void) { return SPEED; }\n',
    "window.c": '#include "common.h"\nint window(void) { return WINDOW; }\n',
    "off.c": '#include "common.h"\n#ifdef ONE\nint one;\n#endif\n',
    "off_too.c": '#include "common.h"\n#ifdef OTHER\nint other;\n#endif\n',
}
MAIN = "int speed(void), window(void); int main(void) { return 10 * speed() + window(); }"


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Returns what the linked program answers, and the files that were preprocessed or compiled."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    tree, config = tmp_path / "a tree", tmp_path / "config"
    (tree / "mbedtls").mkdir(parents=True)
    config.mkdir()
    for name, text in FILES.items():
        (tree / name).write_text(text)
    (tmp_path / "main.c").write_text(MAIN)
    run, calls = processes.run, []
    monkeypatch.setattr(processes, "run", lambda c, **k: (calls.append(c), run(c, **k))[1])

    def build(*macros, flags=()):
        (config / "config_file.h").write_text("".join(f"#define {each}\n" for each in macros))
        search = ["-I", str(config), "-I", str(tree), '-DMBEDTLS_CONFIG_FILE="config_file.h"']
        units = [Unit(file, is_bare_name=True) for file in sorted(tree.glob("*.c"))]
        calls.clear()
        objects = Compiler(
            NATIVE, [*flags, *search], config, "MBEDTLS_CONFIG_FILE", "mbedtls/build_info.h"
        ).compile(units, 1)
        subprocess.run(["gcc", "main.c", *objects], cwd=tmp_path, check=True)
        answer = subprocess.run([tmp_path / "a.out"], check=False).returncode
        return answer, *(
            {w for c in calls if o in c for w in c if w in FILES} for o in ("-P", "-c")
        )

    return build


def as_in_a_new_process():
    for each in (includes.includes_of, includes._included, includes._found, includes._scan):
        each.cache_clear()


def test_an_option_rebuilds_only_the_files_that_it_changes(build):
    answer, _, compiled = build("WINDOW 4")
    assert answer == 14
    assert len(compiled) == 3, "the two files that are turned off share an object"
    assert build("WINDOW 4", "UNUSED") == (14, set(), set())
    assert build("WINDOW 5") == (15, {"window.c"}, {"window.c"})
    assert build("WINDOW 5", "FAST") == (25, {"speed.c"}, {"speed.c"})
    assert build("WINDOW 4", "FAST") == (24, set(), set())
    assert build("WINDOW SIZE", "SIZE 4") == (14, {"window.c"}, set())
    assert build("WINDOW SIZE", "SIZE 6") == (16, {"window.c"}, {"window.c"})


def test_other_flags_or_an_edited_header_make_other_code(build, tmp_path):
    build("WINDOW 4")
    assert build("WINDOW 4", flags=["-Os"])[2] >= {"speed.c", "window.c"}
    (tmp_path / "a tree/deep.h").write_text("#define SPEED 3\n")
    as_in_a_new_process()
    assert build("WINDOW 4") == (34, {"speed.c"}, {"speed.c"})


def test_a_new_c_library_makes_other_code(build, tmp_path, monkeypatch):
    (system := tmp_path / "system").mkdir()
    monkeypatch.setenv("C_INCLUDE_PATH", str(system))
    (tmp_path / "a tree/deep.h").write_text("#include <libc.h>\n")
    answers = []
    for release in (1, 2):
        (system / "libc.h").write_text(f"#define SPEED {release}\n")
        monkeypatch.setattr(platform, "libc_ver", lambda release=release: ("libc", str(release)))
        answers.append(build("WINDOW 4")[0])
    assert answers == [14, 24]


def test_an_option_whose_name_is_pasted_together_is_seen(build, tmp_path):
    pasting = "#define OPTION(name) MBEDTLS_##name\nint window(void) { return OPTION(SIZE); }\n"
    (tmp_path / "a tree/window.c").write_text(f'#include "common.h"\n{pasting}')
    assert [build(f"MBEDTLS_SIZE {size}")[0] for size in (4, 5)] == [14, 15]


DEFAULTS = """#if !defined(MBEDTLS_SIZE)
/* A comment. */
#define MBEDTLS_SIZE 3 /* and another */
#endif
#define MBEDTLS_MORE(x) \\
    (MBEDTLS_SIZE + (x))
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_option_in_a_shared_header_reaches_only_the_files_that_use_it(build, tmp_path, newline):
    (tmp_path / "a tree/common.h").write_text(FILES["common.h"] + DEFAULTS, newline=newline)
    assert build("WINDOW MBEDTLS_MORE(1)")[0] == 14
    assert build("WINDOW MBEDTLS_MORE(1)", "MBEDTLS_SIZE 5") == (16, {"window.c"}, {"window.c"})


@pytest.mark.parametrize(
    "header",
    [
        "#define MBEDTLS_MORE 1 /* over\ntwo lines */ + MBEDTLS_SIZE - 1\n",
        "#ifndef MBEDTLS_SIZE\n#define MBEDTLS_SIZE 1\n#else\n#define SET\n#endif\n"
        "#ifdef SET\n#define MBEDTLS_MORE 5\n#else\n#define MBEDTLS_MORE 4\n#endif\n",
        "#define NAME(x) MBEDTLS_##x\n#define MBEDTLS_MORE NAME(FAR)\n"
        "#define MBEDTLS_FAR MBEDTLS_SIZE\n",
    ],
)
def test_an_option_is_followed_through_any_definition(build, tmp_path, header):
    (tmp_path / "a tree/common.h").write_text(FILES["common.h"] + header)
    first = [] if "#else" in header else ["MBEDTLS_SIZE 4"]
    assert build("WINDOW MBEDTLS_MORE", *first)[0] == 14
    assert build("WINDOW MBEDTLS_MORE", "MBEDTLS_SIZE 5")[0] == 15


def test_an_edit_during_a_run_is_not_kept_under_the_earlier_text(build, tmp_path):
    build("WINDOW 4")
    (tmp_path / "a tree/window.c").write_text("int window(void) { return 9; }\n")
    assert build("WINDOW 5")[0] == 19
    (tmp_path / "a tree/window.c").write_text(FILES["window.c"])
    as_in_a_new_process()
    assert build("WINDOW 5")[0] == 15


def test_another_mbedtls_of_the_system_hides_no_option(build, tmp_path, monkeypatch):
    (tmp_path / "a tree/mbedtls/build_info.h").unlink()
    (tmp_path / "a tree/common.h").write_text("#include MBEDTLS_CONFIG_FILE\n")
    (system := tmp_path / "system/mbedtls").mkdir(parents=True)
    (system / "build_info.h").write_text("#include MBEDTLS_CONFIG_FILE\n#undef WINDOW\n")
    monkeypatch.setenv("C_INCLUDE_PATH", str(system.parent))
    assert [build(f"WINDOW {size}")[0] for size in (4, 5)] == [14, 15]


@pytest.mark.parametrize(
    ("pattern", "damage", "is_compiled_again"),
    [
        ("*/code.o", lambda file: file.write_bytes(b""), True),
        ("*/code.o", lambda file: shutil.rmtree(file.parent), True),
        ("*.o", lambda link: link.unlink(), False),
        ("*.o", lambda link: (link.unlink(), link.touch()), False),
    ],
)
def test_a_damaged_object_or_link_is_made_again(
    build, tmp_path, pattern, damage, is_compiled_again
):
    build("WINDOW 4")
    for file in list((tmp_path / "cache/tlscost/objects").glob(pattern)):
        damage(file)
    answer, preprocessed, compiled = build("WINDOW 4")
    assert (answer, "speed.c" in preprocessed, bool(compiled)) == (14, True, is_compiled_again)
    assert build("WINDOW 4") == (14, set(), set())
