"""Which C files a configuration turns off, held against the preprocessor."""

import itertools
import subprocess

import pytest

from tlscost.profiler.build.guards import is_turned_off
from tlscost.profiler.build.objects import Unit
from tlscost.profiler.build.programs import prepare_programs
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.progress import Progress

CODE = "int code;\n"
UNDERSTOOD = [
    f"/* int a;\n */\n#include <limits.h>\n#if defined(A) // why\n{CODE}#endif /* A */\n",
    f"#if defined(A) && \\\n defined(B)\n#if X\n{CODE}#else\n{CODE}#endif\n#endif\n",
    f"#if defined(A) || defined(B)\n{CODE}#endif\n",
    f"#if defined(A)\n{CODE}#endif\n#if defined(B)\n{CODE}#endif\n",
]
DOUBTFUL = [
    f"#if defined(A)\n{CODE}#else\n{CODE}#endif\n",
    f"#if defined(A)\n#elif defined(B)\n{CODE}#endif\n",
    f"#if !defined(A)\n{CODE}#endif\n",
    f"#ifndef A\n{CODE}#endif\n",
    f"#if !(defined(C) && defined(A) && defined(B))\n{CODE}#endif\n",
    f"#if defined(A)\n#endif\n{CODE}",
    '#include "more_code.c"\n',
]


@pytest.mark.parametrize("text", UNDERSTOOD)
def test_it_agrees_with_the_preprocessor(tmp_path, text):
    (file := tmp_path / "module.c").write_text(text)
    for defined in itertools.product(("", "A"), ("", "B")):
        command = ["gcc", "-E", *(f"-D{name}" for name in defined if name), file]
        has_code = CODE in subprocess.check_output(command, text=True)
        assert is_turned_off(file, {"A", "B"} - set(defined)) != has_code


@pytest.mark.parametrize("text", DOUBTFUL)
def test_a_file_in_doubt_is_compiled(tmp_path, text):
    (file := tmp_path / "module.c").write_text(text)
    assert not is_turned_off(file, {"A", "B", "C"})


@pytest.mark.parametrize("series", ["2.28", "3.6"])
def test_no_file_that_a_build_leaves_out_has_code(series):
    library = prepare_programs(BuildRequest(series), 2, Progress()).library
    left_out = sorted({*library.source.code_files} - {*library.source_files})
    assert len(left_out) > 5
    flags = ["-w", *library.flags, *library.include_flags("-I")]
    for file, compiled in zip(
        left_out, library.compile(flags, map(Unit, left_out), 2), strict=True
    ):
        assert not subprocess.check_output(["nm", compiled], stderr=subprocess.DEVNULL), file
