"""Which C files a configuration turns off, held against the preprocessor."""

import itertools
import subprocess

import pytest

from tlscost.profiler.build.guards import is_turned_off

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
