"""Links one operation alone, with the least of the library that it needs, and reads the size."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from tlscost.profiler import processes
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build.objects import Unit, distinct
from tlscost.profiler.build.sizes import Linker, Sizes
from tlscost.profiler.build.toolchain import SEPARABLE
from tlscost.profiler.primitives.program import Parts
from tlscost.profiler.progress import Progress
from tlscost.tls.primitives import Operation


def link_alone(
    parts: Parts, operations: Collection[Operation], jobs: int, progress: Progress
) -> dict[str, Sizes]:
    """The sizes of those that link."""
    linker, sizes = CodeSizes(parts), {}
    # Operations with the same modules share their objects, and so go to one thread.
    groups: dict[tuple[str, ...], list[Operation]] = {}
    for operation in operations:
        groups.setdefault(operation.modules, []).append(operation)

    def link(modules: tuple[str, ...]) -> None:
        for operation in groups[modules]:
            try:
                sizes[operation.name] = linker.of(operation)
            except processes.ToolError as error:
                progress.note(
                    f"{operation.name} does not link alone, and so has no code size: {error.cause}"
                )

    progress.begin("Linking for code sizes", len(operations), len(groups))
    with processes.in_parallel(link, groups, jobs) as results:
        for modules, _ in results:
            progress.advance(len(groups[modules]), 1)
    return sizes


class CodeSizes(Linker):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts.library, Path(__file__).read_bytes(), Parts(parts.library).key)
        self._parts = parts
        self._objects: dict[tuple[object, ...], list[str | Path]] = {}

    def of(self, operation: Operation) -> Sizes:
        """Flash and static RAM, beyond a program that does nothing. Raises ToolError."""
        other = next((each for each in self._parts.others if operation.name in each.names), None)

        def link() -> Sizes:
            inputs = self._of_library(operation) if other is None else self._of_others
            flash, ram = self.added_by(
                [self.empty_main, f"-Wl,-u,tlscost_code_{operation.c_name}", *inputs]
            )
            # That symbol is three pointers, which no application has.
            table = 3 * (4 if self.library.toolchain.is_bare else 8)
            return flash - table, ram

        name = f"{operation.c_name}-{self._parts.key}" if other else operation.c_name
        return self.cached(name, link)

    @cached_property
    def _of_others(self) -> list[str | Path]:
        """With the whole configuration, since what they ask of the library is not known."""
        # Any definition will do, for a program that never runs.
        stubs = [f"-Wl,--defsym=tlscost_{name}=0" for name in ("malloc", "calloc", "free")]
        objects = [each for other in self._parts.others for each in other.objects]
        return [*stubs, *objects, self.library.archive(probed=False)]

    def _of_library(self, operation: Operation) -> list[str | Path]:
        if (key := (operation.modules, operation.level)) not in self._objects:
            backend = backend_named(self.library.name)
            least, files, linked = backend.least_for_operation(self.library, operation)
            flags = ["-w", *least.flags, *SEPARABLE, *least.include_flags("-I")]
            objects = least.compile(flags, map(Unit, files), 1)
            objects += backend.operation_objects(least, operation, 1)
            self._objects[key] = list(dict.fromkeys([*distinct(objects), *linked]))
        return self._objects[key]
