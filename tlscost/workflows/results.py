"""Chooses and opens the results to read: the user's folder, or else the reference results.

The analyses are imported late, since help need not wait for them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tlscost.errors import InputError
from tlscost.store import reference
from tlscost.store.cell import HandshakeChoice
from tlscost.store.folder import unfinished_remarks
from tlscost.store.manifest import FILE_NAME, read_manifest
from tlscost.targets import DEFAULT_DEVICE, HOST, TARGETS, Target, parse_target
from tlscost.text.formatting import some
from tlscost.tls.levels import LEVEL_NAMES
from tlscost.tls.libraries import LIBRARY_TITLES, before_shipping, series_of
from tlscost.workflows import modelling

if TYPE_CHECKING:
    from tlscost.analysis.data.dataset import Dataset
    from tlscost.analysis.data.primitives import PrimitiveResults
    from tlscost.analysis.predict.devices.profile import Device
    from tlscost.analysis.studies.cross_processor.model import Sample

# Takes a remark for the user.
Note = Callable[[str], None]


class Aside(str):
    """A remark that only informs, and does not qualify the answer."""

    __slots__ = ()


@dataclass(frozen=True)
class PrimitiveChoice:
    """Among the primitives of a folder. With nothing in it, it is false and chooses all."""

    patterns: Sequence[str] = ()
    sizes: Sequence[int] = ()

    def __bool__(self) -> bool:
        return bool(self.patterns or self.sizes)

    def of(self, data: PrimitiveResults) -> PrimitiveResults:
        return data.only(data.matching(self.patterns), self.sizes)

    def absent_from(
        self, data: PrimitiveResults, cases: Collection[tuple[str, int | None]]
    ) -> list[str]:
        """What was asked for, and is none of these operations and sizes."""
        names, sizes = {name for name, _ in cases}, {size for _, size in cases}
        absent = [each for each in self.patterns if names.isdisjoint(data.matching([each]))]
        return absent + [f"{size} bytes" for size in self.sizes if size not in sizes]


def holds_primitives(folder: Path | None) -> bool:
    return bool(
        folder and (folder / FILE_NAME).is_file() and read_manifest(folder).is_of_primitives
    )


def reference_library(asked: str | None, *targets: Target, like: Path | None = None) -> str:
    """The one asked for, or that of the folder `like`, or the first that has all the targets."""
    for target in targets:
        target.require_handshakes()
        if not reference.libraries_with(target):
            command = f"run --target {target}" if target.core else "run --port"
            raise InputError(
                f"there are no reference results for the {target}. "
                f"Pass a folder that `tlscost {command}` wrote, or --target {DEFAULT_DEVICE}."
            )
    libraries = reference.libraries_with(*targets)
    wishes = [] if asked is None else [asked]
    if asked is None and like:
        # Its own series, or else the nearest one of its library.
        series = _series_in(like)
        wishes = [series, series.partition(".")[0], series.partition("-")[0]]
    for wish in wishes:
        if found := [each for each in libraries if reference.answers_to(each, wish)]:
            return found[0]
    if asked is None and libraries:
        return libraries[0]
    raise _no_reference(targets[-1], "", asked or "", libraries, "run")


def reference_primitives(target: Target, library: str | None) -> Path:
    """Of the library asked for, or else of the default one."""
    for series in reference.LIBRARIES:
        folder = reference.primitives_folder(target, series)
        if folder.is_dir() and (library is None or reference.answers_to(series, library)):
            return folder
    which = f" with --library '{library[:40]}'" if library is not None else ""
    raise InputError(
        f"there are no reference primitives of the {target}{which}. "
        f"Pass a folder that `tlscost primitives --target {target}` wrote."
    )


def reference_for(device: Device, library: str | None, *, primitives: bool = False) -> Path:
    """Those with the device's modelled cycles, or else any with the instructions of its core."""
    target, held = device.profile.counts, []
    for series in reference.LIBRARIES:
        modelled = reference.modelled_folders(series, primitives=primitives)
        # Its own come first, which spares reading the others.
        modelled.sort(key=lambda each: not each.name.endswith(f"-{device.profile.name}"))
        plain = reference.primitives_folder if primitives else reference.reference_folder
        found = [each for each in [plain(target, series)] if each.is_dir()]
        is_asked = library is None or reference.answers_to(series, library)
        for folder in modelled:
            manifest = read_manifest(folder)
            if manifest.target == target:
                if is_asked and device.is_modelled_in(manifest):
                    return folder
                found.append(folder)
        if found and is_asked:
            return found[0]
        if found:
            held.append(series)
    command = "primitives" if primitives else "run"
    raise _no_reference(target, device.profile.name, library or "", held, command)


def _no_reference(
    target: Target, chip: str, asked: str, held: list[str], command: str
) -> InputError:
    problem = f"the {chip or target} has no reference results for the library '{asked[:40]}'."
    known = [each for each in reference.LIBRARIES if reference.answers_to(each, asked)]
    if not known:
        choices = f"Choose from {', '.join(held)}, or pass a folder that `tlscost {command}` wrote."
        return InputError(f"{problem} {choices}")
    others = [t for t in reference.reference_targets() if known[0] in reference.libraries_with(t)]
    alike = [t for t in others if t.core and target.core and t.core.family == target.core.family]
    nearest = f" The nearest core that has is --target {alike[-1]}." if alike else ""
    where = f"--device {chip}" if chip else f"--target {target}"
    sample = " --suites ECDHE-ECDSA-AES128-GCM-SHA256 --levels normal" if command == "run" else ""
    return InputError(
        f"{problem} It has them for {', '.join(held)}.{nearest} Or measure your own, and pass that "
        f"folder: `tlscost {command} --library {asked} {where}{sample} --out DIR`."
    )


def reference_designs(device: Device, library: str | None) -> Path | None:
    """What `plan` measures for its usual designs: for this device, or else on its core."""
    series = [s for s in reference.LIBRARIES if not library or reference.answers_to(s, library)]
    folders = reference.design_folders(series[0]) if series else []
    folders.sort(key=lambda each: not each.name.endswith(f"-{device.profile.name}"))
    on_its_core = None
    for folder in folders:
        manifest = read_manifest(folder)
        if manifest.target == device.profile.counts:
            if device.is_modelled_in(manifest):
                return folder
            on_its_core = on_its_core or folder
    return on_its_core


def reference_with_id(device: Device, library: str | None, id_bytes: int, note: Note) -> Path:
    folder = reference_designs(device, library)
    if folder is None or read_manifest(folder).record_options.connection_id_bytes != id_bytes:
        raise InputError(
            "the reference results have connection ids only of 8 bytes, and only with mbedTLS 3.6. "
            f"Pass a folder of `tlscost run --protocol dtls1.2 --connection-id {id_bytes}`."
        )
    note(Aside(f"From the reference results of {_library_in(folder)}; `tlscost run` makes yours."))
    return folder


def open_handshakes(
    folder: Path | None,
    target: str | None = None,
    library: str | None = None,
    *,
    otherwise: Target = HOST,
    note: Note,
    is_second: bool = False,
    device: Device | None = None,
) -> Dataset:
    """Without a folder, the reference results of `device`, of `target`, or else of `otherwise`.

    Of two folders, only the first has its library's end or licence remarked on.
    """
    if folder is None:
        chosen = otherwise if target is None else parse_target(target)
        if device:
            folder = reference_for(device, library)
        else:
            folder = reference.reference_folder(chosen, reference_library(library, chosen))
        whose = "" if chosen.is_host else f" for the emulated {chosen}"
        source = f"From the reference results of {_library_in(folder)}{whose}"
        note(Aside(f"{source}; `tlscost run` makes yours."))
        if target is None and not chosen.is_host:
            cores = (each.name for each in reference.reference_targets() if each.core)
            note(Aside(f"This needs a device; --target chooses among {', '.join(cores)}."))
    else:
        check_folder(folder, target, library)
    from tlscost.analysis.data.dataset import Dataset

    data = Dataset.read(folder)
    if not data.measurements:
        raise InputError(
            f"{folder} holds no finished configuration. Repeat `tlscost run` to resume it."
        )
    note_unfinished(folder, note)
    manifest = data.manifest
    if not is_second and (line := before_shipping(manifest.library_name, manifest.library.version)):
        note(Aside(line))
    return data


def open_host_and_device(
    first: Path | None, second: Path | None, target: str | None, library: str | None, note: Note
) -> tuple[Dataset, Dataset]:
    """Reference results replace a folder that is left out: of the other's library, if they can."""
    if first and first.exists() and not second and not read_manifest(first).target.is_host:
        first, second = None, first
    if not (first and second):
        chip = parse_target(target) if target else DEFAULT_DEVICE
        left_out = [each for each, folder in ((HOST, first), (chip, second)) if not folder]
        library = reference_library(library, *left_out, like=first or second)
    host = open_handshakes(first, None, None if first else library, note=note)
    device = open_handshakes(
        second,
        target,
        None if second else library,
        otherwise=DEFAULT_DEVICE,
        note=note,
        is_second=True,
    )
    if device.target.is_host:
        run = f"Pass one of `tlscost run --target {DEFAULT_DEVICE}`"
        raise InputError(
            f"the second folder is to be a device's, and {device.folder} is the host's. "
            f"{run if host.target.is_host else 'Swap the two'}."
        )
    return host, device


def open_primitives(
    folder: Path | None,
    target: str | None = None,
    library: str | None = None,
    *,
    note: Note,
    device: Device | None = None,
) -> PrimitiveResults:
    """Without a folder, the reference primitives of `device`, of `target`, or else the host's."""
    if folder is None:
        chosen = HOST if target is None else parse_target(target)
        if device:
            chosen = modelling.target_of(device.profile, target)
        if chosen.avr and library:
            raise InputError(f"the {chosen} runs tlscost's own code. Leave out --library.")
        if device:
            folder = reference_for(device, library, primitives=True)
        else:
            folder = reference_primitives(chosen, library)
        source = f"From the reference primitives of {_library_in(folder)} for the {chosen}"
        note(Aside(f"{source}; `tlscost primitives` makes yours."))
    else:
        check_folder(folder, target, library)
        if not read_manifest(folder).is_of_primitives:
            raise InputError(
                f"{folder} holds handshakes, and this needs primitives. "
                "Pass a folder that `tlscost primitives` wrote."
            )
    from tlscost.analysis.data.primitives import PrimitiveResults

    data = PrimitiveResults.read(folder)
    if not data.measurements:
        raise InputError(f"{folder} holds no finished operation. Repeat `tlscost primitives`.")
    note_unfinished(folder, note)
    return data


def open_sample(sources: Sequence[Path], library: str | None, note: Note) -> Sample:
    """For the cross-processor model: a file of timings, folders of primitives, or the reference."""
    from tlscost.analysis.studies.cross_processor.from_results import sample_of
    from tlscost.analysis.studies.cross_processor.times_file import read_times

    files = [source for source in sources if not source.is_dir()]
    if files and len(sources) > 1:
        raise InputError(f"{files[0]} is no folder. Pass one CSV file, or folders of primitives.")
    if files and library is not None:
        raise InputError("--library chooses among results, and a file has none. Leave it out.")
    if files:
        return read_times(files[0])
    folders = sources or [reference_primitives(t, library) for t in reference.reference_targets()]
    return sample_of([open_primitives(each, None, library, note=note) for each in folders])


def narrow(data: Dataset, choice: HandshakeChoice, note: Note, peer: str | None = None) -> Dataset:
    chosen = data.only(
        levels=choice.levels or LEVEL_NAMES,
        suites=choice.suites,
        axes=choice.axes,
        peers=(peer,) if peer else None,
    )
    if all(
        m.peers and m.peers.keys().isdisjoint(chosen.peers) for m in chosen.measurements.values()
    ):
        raise data.no_such_cell(choice.axes)
    note_absent(choice.absent_from(chosen.cells), note)
    return chosen


def narrow_primitives(
    data: PrimitiveResults, choice: PrimitiveChoice, note: Note
) -> PrimitiveResults:
    chosen = choice.of(data)
    if not chosen.measurements:
        raise InputError(
            f"{data.folder} holds no such operation and size. "
            "Widen --operations and --sizes, or pass them to `tlscost primitives`."
        )
    note_absent(choice.absent_from(data, [key[:2] for key in chosen.measurements]), note)
    return chosen


def choose_metric(data: Dataset, asked: str | None, note: Note) -> str:
    metric = data.choose_metric(asked)
    for remark in data.unmeasured(metric):
        note(remark)
    return metric


def note_unfinished(folder: Path, note: Note) -> None:
    for remark in unfinished_remarks(folder):
        note(remark)


def note_absent(absent: Sequence[str], note: Note) -> None:
    if absent:
        note(f"Not measured, and so not shown: {some(absent)}.")


def _series_in(folder: Path) -> str:
    manifest = read_manifest(folder)
    return reference.series_name(manifest.library_name, manifest.library.version)


def _library_in(folder: Path) -> str:
    """As `mbedTLS 3.6`."""
    manifest = read_manifest(folder)
    return f"{LIBRARY_TITLES[manifest.library_name]} {series_of(manifest.library.version)}"


def check_folder(folder: Path, target: str | None, library: str | None) -> None:
    """That it is of the target and library that were named beside it."""
    asked = None if target is None else parse_target(target)
    if not folder.exists() and str(folder) in TARGETS:
        raise InputError(
            f"{folder} does not exist. For that target's reference results, pass --target {folder}."
        )
    if asked and (held := read_manifest(folder).target) != asked:
        raise InputError(
            f"{folder} is of the {held}, not the {asked}. Leave out --target, or the folder."
        )
    if library is not None and not reference.answers_to(_series_in(folder), library):
        raise InputError(
            f"{folder} is of {_library_in(folder)}, not '{library[:40]}'. "
            "Leave out --library, or the folder."
        )
