"""How two folders' builds differ. Anything besides the processor spoils a cross-check."""

from typing import Any

from tlscost.store.manifest import Manifest, is_imported, optimisation_of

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
    versions = [each["library"].get("version") for each in (host, device)]
    hashes = {each["library"].get("source_sha256") for each in (host, device)}
    if versions[0] != versions[1]:
        found.append(f"the libraries differ: mbedTLS {versions[0]} against {versions[1]}")
    elif len(hashes - {None}) > 1:
        found.append(f"the libraries differ: both are mbedTLS {versions[0]}, from other sources")
    if is_imported(host):
        return [*found, "the host's results are imported, so its options are not known"]
    levels = [optimisation_of(each) for each in (host, device)]
    if levels[0] != levels[1]:
        found.append(f"the optimisation differs: {levels[0]} against {levels[1]}")
    if options := _differing_options(host["build"], device["build"]):
        more = len(options) - _MOST_OPTIONS_SHOWN
        shown = options[:_MOST_OPTIONS_SHOWN] + [f"and {more} more"] * (more > 0)
        found.append(f"the options differ: {', '.join(shown)}")
    units = [words_of(each["build"], "accelerators") for each in (host, device)]
    if units[0] != units[1]:
        first, second = (", ".join(each) or "none" for each in units)
        found.append(f"the accelerators differ: {first} against {second}")
    return found


def notes(host: Manifest, device: Manifest) -> list[str]:
    """Differences that are to be expected, and that move little."""
    found = []
    if _DEBUG in macros_of(host["build"]).keys() - macros_of(device["build"]).keys():
        found.append("only the host's build has mbedTLS's debug calls, which print nothing")
    levels = host["credentials"].keys() & device["credentials"].keys()
    same_keys = all(host["credentials"][level] == device["credentials"][level] for level in levels)
    if not is_imported(host) and not (same_keys and host["seed"] == device["seed"]):
        found.append("the keys or seeds differ, which moves a cost by a little")
    return found


def words_of(build: dict[str, Any], name: str) -> list[str]:
    """The entries of a list, or the keys of a mapping."""
    return list(map(str, value)) if isinstance(value := build.get(name), list | dict) else []


def macros_of(build: dict[str, Any]) -> dict[str, Any]:
    return value if isinstance(value := build.get("configuration"), dict) else {}


def differing_macros(*builds: dict[str, Any]) -> dict[str, tuple[str, str]]:
    """Each with its two values, in words."""
    first, second = ({**_DEFAULTS, **macros_of(build)} for build in builds)
    # These are the values in effect, also where a release's default has changed.
    old, new = (build.get("limits") for build in builds)
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old.keys() & new.keys():
            first[name], second[name] = old[name], new[name]
    names = first.keys() | second.keys()
    for build in builds:
        # A board tells only some options.
        names &= set(words_of(build, "configuration_covers") or names)

    def shown(value: object) -> str:
        return "unset" if value is None else str(value) or "set"

    return {
        name: (shown(first.get(name)), shown(second.get(name)))
        for name in sorted(names)
        if first.get(name) != second.get(name) and not name.startswith(_NO_OPTIONS)
    }


def _differing_options(*builds: dict[str, Any]) -> list[str]:
    # An emulated build drops what no cell uses.
    expected = {_DEBUG}.union(*(words_of(build, "changed_for_target") for build in builds))
    return [
        f"{name.removeprefix(_PREFIX)} ({first} against {second})"
        for name, (first, second) in differing_macros(*builds).items()
        if name not in expected
    ]
