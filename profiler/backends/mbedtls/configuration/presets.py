"""The presets, and all else that a request says about how to compile a tree."""

from dataclasses import dataclass, replace

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.configuration.config_file import ConfigFile, read_config
from tlscost.profiler.backends.mbedtls.configuration.header_pair import CRYPTO_FILE_MACRO
from tlscost.profiler.backends.mbedtls.configuration.sdkconfig import read_optimisation
from tlscost.profiler.backends.mbedtls.source import layout_for
from tlscost.profiler.build.request import BuildRequest, Defines

_HOST_ONLY = (
    "MBEDTLS_AESNI_C",
    "MBEDTLS_AESCE_C",
    "MBEDTLS_PADLOCK_C",
    "MBEDTLS_SHA256_USE_A64_CRYPTO_IF_PRESENT",
    "MBEDTLS_SHA256_USE_ARMV8_A_CRYPTO_IF_PRESENT",
    "MBEDTLS_SHA512_USE_A64_CRYPTO_IF_PRESENT",
)


@dataclass(frozen=True)
class Preset:
    name: str
    optimisation: str
    undefined: tuple[str, ...]
    # The rest is the user's.
    config: ConfigFile | None = None
    defines: Defines = ()
    undefines: tuple[str, ...] = ()
    remark: str = ""

    @property
    def is_customised(self) -> bool:
        return bool(self.config or self.defines or self.undefines)


PRESETS = {
    preset.name: preset
    for preset in (Preset("default", "-O2", _HOST_ONLY), Preset("thesis", "-O0", ()))
}


def choose_preset(request: BuildRequest) -> Preset:
    preset = PRESETS[request.preset]
    config = read_config(request)
    usual = preset.optimisation
    if config and config.is_sdkconfig:
        usual = read_optimisation(
            config, has_mbedtls_4=layout_for(request.library).has_crypto_apart
        )
    elif config and config.project:
        usual = config.project.optimisation
    elif config and config.stamp:
        usual = config.stamp.optimisation
    if not (request.optimisation or usual):
        raise InputError(
            "the project's optimisation is none of gcc's. Pass the nearest as --opt, such as Os."
        )
    return replace(
        preset,
        optimisation=request.optimisation or usual,
        config=config,
        defines=tuple(
            (name, value)
            for name, value in request.defines
            if not (name == CRYPTO_FILE_MACRO and config and config.crypto_path)
        ),
        undefines=request.undefines,
        remark=request.remark,
    )
