"""Turns on what a run's cells need, where tlscost's own configuration leaves that off."""

from collections.abc import Sequence
from dataclasses import replace

from tlscost.link_settings import LinkSettings
from tlscost.profiler.build_request import BuildRequest
from tlscost.profiler.device.cores import CORES


def with_needed_options(
    request: BuildRequest, target: str, link: LinkSettings, groups: Sequence[str]
) -> BuildRequest:
    """A user's own configuration stays as it is, and so does what they set with a flag."""
    if request.config is not None:
        return request
    left_out = CORES[target].toolchain.left_out if target in CORES else ()
    needed = [macro for macro in map(_macro_of, groups) if macro in left_out]
    needed += ["MBEDTLS_ECP_RESTARTABLE"] * bool(link.restart_operations)
    set_by_user = {*dict(request.defines), *request.undefines}
    added = ((macro, "") for macro in sorted(needed) if macro not in set_by_user)
    return replace(request, defines=(*request.defines, *added))


def _macro_of(group: str) -> str:
    name = group.upper().replace("BRAINPOOLP", "BP").replace("X", "CURVE")
    return f"MBEDTLS_ECP_DP_{name}_ENABLED"
