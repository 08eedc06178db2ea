"""Turns the search's settings into a configuration of mbedTLS, and says what that asks for."""

from collections.abc import Collection, Mapping

from tlscost.errors import InputError
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.library import MbedtlsLibrary
from tlscost.profiler.backends.mbedtls.tuning.conditions import (
    application_must,
    cautions,
    of_dates,
    of_every_candidate,
    peer_must,
)
from tlscost.profiler.backends.mbedtls.tuning.header import (
    HEADER,
    SDKCONFIG,
    header_text,
    sdkconfig_text,
)
from tlscost.profiler.backends.mbedtls.tuning.options import configured, options_for
from tlscost.profiler.backends.mbedtls.tuning.trimming import trim
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.profiler.tuning.options import OPTIMISATION, TunedBuild, Tuner


class MbedtlsTuner(Tuner):
    file_names = (HEADER, SDKCONFIG)

    def __init__(self, start: MbedtlsLibrary, scenario: Scenario, peer: str) -> None:
        if start.source.series < (2, 28):
            raise InputError(
                "tune knows the options of mbedTLS 2.28 and 3.6. Pass such a --library."
            )
        self.start, self.cell, self.peer = start, scenario.cell, peer
        self.trimmed = trim(start, scenario, peer)
        self.options = options_for(start, self.trimmed, self.cell, peer)

    def configure(self, settings: Mapping[str, str], changed: Collection[str]) -> TunedBuild:
        # A size that was not changed stays unnamed, as it is in the start.
        named = {n: v for n, v in settings.items() if n in changed or not v.isdecimal()}
        macros, level = configured(self.trimmed, named, self.cell), settings[OPTIMISATION]
        remarks = self._remarks(macros, level)
        return TunedBuild(
            identity=repr(sorted(macros.items())),
            files={
                HEADER: header_text(macros, self.start.source, level, remarks),
                SDKCONFIG: sdkconfig_text(macros, level, self.peer, self._terms(macros)),
            },
            remarks=remarks,
            peer_must=tuple(peer_must(macros, self.cell, self.peer)),
        )

    def _terms(self, macros: Macros) -> list[str]:
        """The remarks that hold under an SDK too."""
        cell = self.cell
        other = "server" if self.peer == "client" else "client"
        musts = [of_every_candidate(self.trimmed, cell)]
        musts += peer_must(macros, cell, self.peer)
        return [
            *(f"The {other} must {must}." for must in musts),
            *of_dates(macros, cell, self.peer),
            *cautions(macros, cell, self.peer),
        ]

    def _remarks(self, macros: Macros, level: str) -> list[str]:
        cell, source = self.cell, self.start.source
        remarks = [
            f"For a {self.peer} on mbedTLS {source.version}, tuned by tlscost for {cell.target}. "
            f"Compile it with -{level} -ffunction-sections "
            "-fdata-sections, and link with --gc-sections.",
            f"Put it in the place of include/mbedtls/{source.config_header}, or pass -I with "
            f"its folder and -DMBEDTLS_CONFIG_FILE='<{HEADER}>'. "
            "In quotes, that name may find mbedTLS's own.",
            *self._terms(macros),
            f"The application must: {'; '.join(application_must(macros, self.peer))}.",
        ]
        if "MBEDTLS_CHECK_PARAMS" in macros:
            remarks.append(
                "A bad parameter traps, and the figures are for that. To call your own handler, "
                "change or delete the line of MBEDTLS_PARAM_FAILED."
            )
        settled = self.start.settled
        moot = {*settled.macros, *self.start.preset.undefined}
        if theirs := [n for names in settled.overridden.values() for n in names if n not in moot]:
            remarks.append(f"Add again what your platform needs of: {', '.join(theirs)}.")
        return remarks
