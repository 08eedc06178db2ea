"""Turns on what a run's cells need, where tlscost's own configuration leaves that off."""

from collections.abc import Sequence
from dataclasses import replace

from tlscost.profiler.backends.mbedtls.key_modules import curve_module
from tlscost.profiler.build.cores import CORES
from tlscost.profiler.build.request import BuildRequest
from tlscost.store.record_options import LinkSettings


def with_needed_options(
    request: BuildRequest, target: str, link: LinkSettings, groups: Sequence[str]
) -> BuildRequest:
    """A user's own configuration stays as it is, and so does what they set with a flag."""
    if request.config is not None:
        return request
    left_out = CORES[target].toolchain.left_out if target in CORES else ()
    curves = (f"MBEDTLS_{curve_module(group)}" for group in groups)
    needed = [macro for macro in curves if macro in left_out]
    needed += ["MBEDTLS_ECP_RESTARTABLE"] * bool(link.restart_operations)
    set_by_user = {*dict(request.defines), *request.undefines}
    added = ((macro, "") for macro in sorted(needed) if macro not in set_by_user)
    return replace(request, defines=(*request.defines, *added))
