"""How two folders' builds differ. Anything besides the processor spoils a cross-check."""

from tlscost.store.manifest import Build, Manifest

_PREFIX = "MBEDTLS_"
_MOST_OPTIONS_SHOWN = 8
_DEBUG = "MBEDTLS_DEBUG_C"
# The last names tlscost's own header, in the reference results of 2.28.
_NO_OPTIONS = ("MBEDTLS_ARCH_IS_", "MBEDTLS_VERSION_", "MBEDTLS_USER_CONFIG_FILE")
# One build may spell out what another leaves to the library.
_DEFAULTS = {
    "MBEDTLS_SSL_IN_CONTENT_LEN": "16384",
    "MBEDTLS_SSL_OUT_CONTENT_LEN": "16384",
    "MBEDTLS_ECP_FIXED_POINT_OPTIM": "1",
}


def warnings(host: Manifest, device: Manifest) -> list[str]:
    found = []
    if host.library_text != device.library_text:
        found.append(f"the libraries differ: {host.library_text} against {device.library_text}")
    elif len({host.library.source_sha256, device.library.source_sha256} - {""}) > 1:
        found.append(f"the libraries differ: both are {host.library_text}, from other sources")
    if host.build.imported:
        return [*found, "the host's results are imported, so its options are not known"]
    levels = host.build.optimisation, device.build.optimisation
    if levels[0] != levels[1]:
        found.append(f"the optimisation differs: {levels[0]} against {levels[1]}")
    if options := _differing_options(host.build, device.build):
        if (more := len(options) - _MOST_OPTIONS_SHOWN) > 0:
            options[_MOST_OPTIONS_SHOWN:] = [f"and {more} more"]
        found.append(f"the options differ: {', '.join(options)}")
    if host.accelerators != device.accelerators:
        first, second = (", ".join(each.accelerators) or "none" for each in (host, device))
        found.append(f"the accelerators differ: {first} against {second}")
    return found


def notes(host: Manifest, device: Manifest) -> list[str]:
    """Differences that are to be expected, and that move little."""
    found = []
    if _DEBUG in host.build.configuration.keys() - device.build.configuration.keys():
        found.append("only the host's build has the library's debug calls, which print nothing")
    has_other_keys = any(
        path == ("seed",) or (path[0] == "credentials" and first and second)
        for path, first, second in host.differences(device)
    )
    if has_other_keys and not host.build.imported:
        found.append("the keys or seeds differ, which moves a cost by a little")
    return found


def differing_macros(old: Build, new: Build) -> dict[str, tuple[str, str]]:
    """Each with its two values, in words."""
    first, second = (_DEFAULTS | build.configuration for build in (old, new))
    # These are the values in effect, also where a release's default has changed.
    for name in old.limits.keys() & new.limits.keys():
        first[name], second[name] = str(old.limits[name]), str(new.limits[name])
    names = first.keys() | second.keys()
    for build in (old, new):
        # A board tells only some options.
        names &= set(build.configuration_covers or names)

    def shown(value: str | None) -> str:
        return "unset" if value is None else value or "set"

    return {
        name: (shown(first.get(name)), shown(second.get(name)))
        for name in sorted(names)
        if first.get(name) != second.get(name) and not name.startswith(_NO_OPTIONS)
    }


def _differing_options(host: Build, device: Build) -> list[str]:
    # An emulated build drops what no cell uses.
    expected = {_DEBUG, *(host.changed_for_target or ()), *(device.changed_for_target or ())}
    return [
        f"{name.removeprefix(_PREFIX)} ({first} against {second})"
        for name, (first, second) in differing_macros(host, device).items()
        if name not in expected
    ]
