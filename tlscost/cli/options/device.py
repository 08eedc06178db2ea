"""The flags that name a device to predict for."""

from typing import Annotated

import typer

from tlscost.analysis.predict.devices.profile import Device, chosen_units
from tlscost.errors import InputError
from tlscost.text.quantities import parse_frequency

DeviceName = Annotated[
    str | None,
    typer.Option(
        "--device",
        metavar="NAME|FILE",
        help="A device profile: a name from `tlscost devices`, or your own TOML file.",
    ),
]
Clock = Annotated[
    str | None,
    typer.Option(
        "--clock",
        metavar="FREQUENCY",
        help="The device's clock, as 240MHz. Default: the profile's.",
    ),
]
Accelerators = Annotated[
    str | None,
    typer.Option(
        "--accelerators",
        metavar="on|off|UNITS",
        help="The device's accelerators: on, off, or those that are on, as aes,sha. Default: on.",
    ),
]


def chosen_device(name: str | None, clock: str | None, accelerators: str | None) -> Device | None:
    """None if no device was named."""
    if name is not None:
        return required_device(name, clock, accelerators)
    if clock is not None or accelerators is not None:
        flag = "--clock" if clock is not None else "--accelerators"
        raise InputError(f"{flag} describes a device. Pass --device too, such as --device esp32.")
    return None


def required_device(name: str | None, clock: str | None, accelerators: str | None) -> Device:
    from tlscost.analysis.predict.devices.profile_file import load_profile, shipped_names

    if name is None:
        raise InputError(f"pass --device, with one of {', '.join(shipped_names())} or a file.")
    clock_hz = None if clock is None else parse_frequency("--clock", clock)
    return Device.of(load_profile(name), clock_hz, chosen_units(accelerators))
