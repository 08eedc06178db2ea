"""Opens the results from which a named device's times are predicted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from tlscost.analysis.predict.deployment import USUAL_LINK
from tlscost.analysis.predict.devices.profile import Device
from tlscost.analysis.predict.devices.profile_file import shipped_names
from tlscost.analysis.recommend.needs import Needs
from tlscost.cli import reading
from tlscost.cli.options import device as device_options
from tlscost.cli.options.flag_groups import FlagGroup
from tlscost.errors import InputError
from tlscost.targets import DEFAULT_DEVICE, HOST, parse_target

if TYPE_CHECKING:
    from tlscost.analysis.data.dataset import Dataset


@dataclass(frozen=True)
class DeviceFlags:
    """As typed, since a board's folder has a clock and accelerators of its own."""

    name: str | None
    clock: str | None
    accelerators: str | None

    def open(
        self, folder: Path | None, target: str | None, library: str | None
    ) -> tuple[Device, Dataset]:
        """Without a folder, the reference results of the profile's core."""
        usual = device_options.required_device(self.name, None, None)
        counts = usual.profile.counts
        if folder is None and target is not None and parse_target(target) != counts:
            raise InputError(
                f"the profile {usual.profile.name} prices the instructions of the {counts}, not "
                f"of the {parse_target(target)}. Leave out --target."
            )
        data = reading.open_results(folder, target if folder else counts.name, library)
        if data.is_from_board:
            return self._as_the_board(usual, data), data
        from tlscost.analysis.predict.device_time import require_counts

        require_counts(usual, data)
        return device_options.required_device(self.name, self.clock, self.accelerators), data

    def _as_the_board(self, usual: Device, data: Dataset) -> Device:
        manifest, name, chip = data.manifest, usual.profile.name, data.target.name
        board = manifest.board_text
        if name != chip and name in shipped_names():
            fix = f"--device {chip}" if chip in shipped_names() else "a profile of it"
            raise InputError(
                f"{data.folder} was timed on an {board}, not on the {name}. Pass {fix}."
            )
        if self.clock is not None or self.accelerators is not None:
            raise InputError(
                f"{data.folder} was timed on an {board}. Leave out --clock and --accelerators, "
                "or leave out the folder to predict for others."
            )
        return replace(usual, clock_hz=manifest.clock_hz, accelerators=manifest.accelerators)


def open_for_needs(
    needs: Needs, flags: DeviceFlags, folder: Path | None, target: str | None, library: str | None
) -> tuple[Needs, Dataset]:
    """The results that answer these needs, and the needs with their device."""
    if flags.name is not None:
        device, data = flags.open(folder, target, library)
        return replace(needs, device=device), data
    if needs.max_time_s is not None:
        raise needs_a_device("--max-time")
    if needs.link != USUAL_LINK or needs.reply_bytes is not None:
        raise needs_a_device("a link or --reply-bytes")
    otherwise = HOST if needs.max_flash_bytes is None else DEFAULT_DEVICE
    return needs, reading.open_results(folder, target, library, otherwise=otherwise)


def needs_a_device(what: str) -> InputError:
    return InputError(
        f"{what} is for a prediction, which needs a device. "
        f"Pass --device too, with one of {', '.join(shipped_names())} or a file."
    )


def _gather(
    device_name: device_options.DeviceName = None,
    clock: device_options.Clock = None,
    accelerators: device_options.Accelerators = None,
) -> DeviceFlags:
    if device_name is None:
        device_options.chosen_device(None, clock, accelerators)  # which refuses the other two
    return DeviceFlags(device_name, clock, accelerators)


ChosenDevice = Annotated[DeviceFlags, FlagGroup(_gather)]
