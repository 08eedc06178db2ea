"""Preprocesses a user's header outside its project, where some of its includes are not there."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tlscost.profiler import processes
from tlscost.profiler.build.failure import MISSING_FILE

_DEADLINE_S = 30
_MOST_MISSING = 200
# An include may climb this many folders, and its stub still lies in the scratch folder.
_CLIMB = 12
_LINE_MARK = re.compile(r'^# 1 "([^<].*)" 1', re.MULTILINE)
_ERROR = re.compile(r"^(.+?):\d+(?::\d+)?: error: ", re.MULTILINE)
_OF_THE_LANGUAGE = re.compile(r"defined|sizeof|(un)?signed|char|short|int|long|\w+_t")
_DEFINITION = re.compile(r"^#define (\w+)(\([^)]*\))? (.*)$", re.MULTILINE)


@dataclass
class Preprocessor:
    """An include that is not found is read as an empty file, and is listed in `missing`.

    The platform's other headers may then complain. That is passed over, unless they hold options.
    """

    command: Sequence[str]
    scratch: Path
    name: str  # of the text, in the compiler's messages
    holds_options: re.Pattern[str]  # finds that in a header's text
    missing: list[str] = field(default_factory=list)
    _outputs: dict[tuple[str, ...], str] = field(default_factory=dict)

    def run(self, text: str, *options: str) -> str:
        """Raises ToolError."""
        if (key := (text, *options)) not in self._outputs:
            self._outputs[key] = self._run(text, options)
        return self._outputs[key]

    def _run(self, text: str, options: Sequence[str]) -> str:
        # A copy, since gcc reads no UTF-16.
        copy, stubs = self.scratch / "text" / self.name, self.scratch.joinpath(*["stubs"] * _CLIMB)
        for folder in (copy.parent, stubs):
            folder.mkdir(parents=True, exist_ok=True)
        copy.write_text(text, "utf-8")
        command = [*self.command, "-w", f"-idirafter{stubs}", "-E", *options, "-xc", str(copy)]
        while True:
            try:
                return processes.run(command, deadline_s=_DEADLINE_S)
            except processes.ToolError as error:
                found = MISSING_FILE.search(error.output)
                if found and self._stub(found[3], stubs):
                    continue
                if self.missing and not found and self._is_the_platforms(error, copy):
                    return error.result
                raise

    def macros(self, text: str, *options: str) -> dict[str, str]:
        """Those without parameters, as they stand at the end."""
        found = _DEFINITION.findall(self.run(text, "-dM", *options))
        return {name: value for name, parameters, value in found if not parameters}

    def _is_the_platforms(self, error: processes.ToolError, copy: Path) -> bool:
        files = {Path(name) for name in _ERROR.findall(error.output)}
        is_finished = bool(files) and "fatal error" not in error.output
        return is_finished and not any(
            file == copy or not file.is_file() or self.holds_options.search(_text(file))
            for file in files
        )

    def _stub(self, name: str, stubs: Path) -> bool:
        stub = (stubs / name).resolve()
        is_inside = stub.is_relative_to(self.scratch.resolve())
        if name in self.missing or len(self.missing) == _MOST_MISSING or not is_inside:
            return False
        try:
            stub.parent.mkdir(parents=True, exist_ok=True)
            stub.touch()
        except OSError:
            return False
        self.missing.append(name)
        return True


@contextmanager
def preprocessor(
    command: Sequence[str], name: str, holds_options: re.Pattern[str]
) -> Iterator[Preprocessor]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Preprocessor(command, Path(scratch), name, holds_options)


def included_files(output: str) -> dict[Path, str]:
    """Each with its text, by the marks in the preprocessor's output."""
    files = (Path(re.sub(r"\\(.)", r"\1", name)) for name in set(_LINE_MARK.findall(output)))
    return {file: _text(file) for file in sorted(files) if file.is_file()}


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace")


def conditions(text: str) -> list[str]:
    code = re.sub(r"/\*.*?\*/|//[^\n]*|\\\n", " ", text, flags=re.S)
    return re.findall(r"^[ \t]*#[ \t]*(?:el)?if(?:n?def)?\b(.*)", code, re.MULTILINE)


def names_in(*expressions: str) -> set[str]:
    """Those that may be macros."""
    names = re.findall(r"\b[A-Za-z_]\w*", " ".join(expressions))
    return {name for name in names if not _OF_THE_LANGUAGE.fullmatch(name)}
