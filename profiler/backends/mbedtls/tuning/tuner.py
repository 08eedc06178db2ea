"""Turns the search's settings into a configuration of mbedTLS, and says what that asks for."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from tlscost.emit.esp_idf import HEADER_DIFFERS, sdkconfig
from tlscost.emit.settings import Settings
from tlscost.errors import InputError
from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.library import MbedtlsLibrary
from tlscost.profiler.backends.mbedtls.minimal_config import FOR_PREMASTER, as_written
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.backends.mbedtls.tuning.header import (
    SDKCONFIG,
    for_esp_idf,
    header_names,
    header_texts,
    how_to_use,
    whole_input_buffer,
)
from tlscost.profiler.backends.mbedtls.tuning.options import (
    IN_BUFFER,
    KEEP_CERTIFICATE,
    OUT_BUFFER,
    ROM_TABLES,
    configured,
    options_for,
)
from tlscost.profiler.backends.mbedtls.tuning.trimming import curves_of, options_of, removed, trim
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.profiler.tuning.options import OPTIMISATION, TunedBuild, Tuner
from tlscost.store.cell import Cell
from tlscost.store.conditions import FRAGMENT_SIZES
from tlscost.tls.protocols import DTLS12, PROTOCOL_NAMES, TLS13
from tlscost.tls.soundness import labels, suite_risks

_TO_KEEP = "To keep a feature or an algorithm, tune into a new --out with --define and its name."


class MbedtlsTuner(Tuner):
    def __init__(
        self, start: MbedtlsLibrary, scenario: Scenario, peer: str, others: Sequence[Scenario] = ()
    ) -> None:
        if start.source.series < (2, 28):
            raise InputError(
                "tune knows the options of mbedTLS 2.28, 3.6 and 4. Pass such a --library."
            )
        self.start, self.cell, self.peer = start, scenario.cell, peer
        self.file_names = (*header_names(start.source), SDKCONFIG)
        self.choice = Settings(
            self.cell.replace(library=start.source.version),
            {self.cell.suite: labels(suite_risks(self.cell.suite))},
            (peer,),
            scenario.credentials.certificates,
            scenario.record_options,
        )
        self.untuned, self.trimmed = options_of(start), trim(start, scenario, peer)
        self.cells = [each.cell for each in (scenario, *others)]
        for each in others:
            self.trimmed = trim(start, each, peer) | self.trimmed
        suites = dict.fromkeys(cell.suite.macro for cell in self.cells)
        self.trimmed["MBEDTLS_SSL_CIPHERSUITES"] = ", ".join(suites)
        self.options = options_for(start, self.trimmed, self.cell, peer)
        if any(cell.protocol == TLS13 for cell in self.cells):
            self.options = [each for each in self.options if each.name != KEEP_CERTIFICATE]

    def configure(self, settings: Mapping[str, str], changed: Collection[str]) -> TunedBuild:
        # A size that was not changed stays unnamed, as it is in the start.
        named = {n: v for n, v in settings.items() if n in changed or not v.isdecimal()}
        source, level = self.start.source, settings[OPTIMISATION]
        macros = configured(self.trimmed, named, self.cell, source)
        written = as_written(macros, source)
        for_sdk = {n: v for n, v in written.items() if n not in self._stand_ins(macros)}
        features, algorithms = removed(self.untuned, written)
        of_tls = [name for name in features if name.startswith("MBEDTLS_SSL_")]
        remarks = [
            *self._remarks(macros, level),
            *_listed("Features of TLS that were removed", of_tls),
            *_listed("Other features that were removed", [n for n in features if n not in of_tls]),
        ]
        comment = [*remarks, *_listed("Algorithms that were removed", algorithms)]
        remarks += whole_input_buffer(macros)
        if algorithms:
            remarks.append("The header's comment lists the algorithms that were removed.")
        if features or algorithms:
            remarks.append(_TO_KEEP)
            comment.append(_TO_KEEP)
        sdk_options, sdk_remarks = for_esp_idf(for_sdk, level, self.choice)
        sdk_remarks += cautions(macros, self.cell, self.peer)
        for_sdk_text = sdkconfig(self.choice, sdk_options, [HEADER_DIFFERS, *sdk_remarks]).text
        return TunedBuild(
            identity=repr(sorted(written.items())),
            files={
                **header_texts(written, source, level, comment),
                SDKCONFIG: for_sdk_text + "\n",
            },
            remarks=remarks,
            peer_must=tuple(peer_must(macros, self.cell, self.peer)),
            sdk_options=sdk_options,
            sdk_remarks=sdk_remarks,
        )

    def _stand_ins(self, macros: Macros) -> set[str]:
        """Options that are on only to get round a fault of mbedTLS's."""
        return {FOR_PREMASTER} & macros.keys() - self.trimmed.keys()

    def _terms(self, macros: Macros) -> list[str]:
        cell = self.cell
        other = "server" if self.peer == "client" else "client"
        musts = list(dict.fromkeys(of_every_candidate(self.trimmed, each) for each in self.cells))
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
            how_to_use(source),
            *self._terms(macros),
            f"The application must: {'; '.join(application_must(macros, self.peer, source))}.",
            *(
                f"Keep {name}: it adds no suite, and without it mbedTLS has no room for p256-m's "
                "shared secret."
                for name in self._stand_ins(macros)
            ),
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


def _listed(title: str, names: list[str]) -> list[str]:
    return [f"{title}: {', '.join(names)}."] if names else []


_USUAL_OUT_BYTES = 4096
# TLS 1.3's suites do not say how the key is agreed.
_TLS13_MODES = {
    "PSK": ", with a pre-shared key alone (psk_ke), which OpenSSL refuses unless told otherwise",
    "ECDHE-PSK": ", with a pre-shared key and ECDHE (psk_dhe_ke)",
}
_HASHES = {"SHA1_C": "SHA-1", "SHA256_C": "SHA-256", "SHA384_C": "SHA-384", "SHA512_C": "SHA-512"}


def of_every_candidate(trimmed: Macros, cell: Cell) -> str:
    """What the other peer must do because all else is gone."""
    suite = cell.suite
    text = f"accept {suite.name} in {PROTOCOL_NAMES[cell.protocol]}"
    if cell.protocol == TLS13:
        text += _TLS13_MODES.get(suite.key_exchange, "")
    if curves := [name.lower().replace("curve", "x") for name in curves_of(trimmed)]:
        text += f", and use no curve but {' or '.join(curves)}"
    if suite.has_certificate:
        schemes = [name for name in ("ECDSA", "RSA") if f"MBEDTLS_{name}_C" in trimmed]
        if "RSA" in schemes and "MBEDTLS_X509_RSASSA_PSS_SUPPORT" not in trimmed:
            schemes[-1] += " (not PSS)"
        hashes = [name for macro, name in _HASHES.items() if f"MBEDTLS_{macro}" in trimmed]
        text += f"; every certificate, the root too, must be signed by {' or '.join(schemes)}"
        text += f" with {' or '.join(hashes)}"
    return text


def peer_must(macros: Macros, cell: Cell, peer: str) -> Iterator[str]:
    size = int(macros[IN_BUFFER])
    if size >= FULL_RECORD_BYTES:
        return
    fragment = max((each for each in FRAGMENT_SIZES if each <= size), default=min(FRAGMENT_SIZES))
    if cell.protocol == TLS13:
        how = "honour the record_size_limit extension, which many do not, or be set up so"
    elif peer == "client":
        how = f"honour the request of mbedtls_ssl_conf_max_frag_len for {fragment}, or be set up so"
        if cell.suite.has_certificate and cell.protocol != DTLS12:
            how += f"; before 3.6.3, mbedTLS cannot join a chain that is split at {fragment}"
    else:
        how = "be set up so, since a server cannot ask"
    yield f"send no record or handshake message over {size} bytes: it must {how}"


def of_dates(macros: Macros, cell: Cell, peer: str) -> Iterator[str]:
    if not _shows_a_certificate(cell, "server" if peer == "client" else "client"):
        return
    if "MBEDTLS_HAVE_TIME_DATE" in macros:
        yield "Certificates' dates are checked, so every handshake fails until the clock is set."
    else:
        yield (
            "An expired certificate is accepted, since the start has no MBEDTLS_HAVE_TIME_DATE. "
            "If the device knows the date, turn that on."
        )


def _shows_a_certificate(cell: Cell, peer: str) -> bool:
    return cell.suite.has_certificate and (peer == "server" or cell.client_auth == "yes")


def cautions(macros: Macros, cell: Cell, peer: str) -> Iterator[str]:
    # A chain is one message, and a real one is far longer than the generated one.
    enough = FULL_RECORD_BYTES if _shows_a_certificate(cell, peer) else _USUAL_OUT_BYTES
    if (size := int(macros[OUT_BUFFER])) < enough:
        yield (
            f"Each handshake message that it sends must fit {size} bytes, with your own "
            "certificates, server name and tickets."
        )
    if cell.suite.has_certificate and KEEP_CERTIFICATE not in macros:
        yield (
            "The peer's certificate is verified and then freed, so mbedtls_ssl_get_peer_cert gives "
            "NULL. Pin or inspect it in the callback of mbedtls_ssl_conf_verify."
        )
    if ROM_TABLES in macros:
        yield (
            "AES's tables are constant data. Behind a flash cache, the time of a look-up can "
            "depend on the key; have the linker put them in RAM if that is a threat."
        )
    if p256m.DRIVER in macros:
        yield "p256-m runs in constant time, and has no blinding against power analysis."


def application_must(macros: Macros, peer: str, source: Source) -> Iterator[str]:
    generator = "ctr" if "MBEDTLS_CTR_DRBG_C" in macros else "hmac"
    gone = ", since mbedtls_entropy_func is left out" if "MBEDTLS_ENTROPY_C" not in macros else ""
    if not source.layout.has_crypto_apart:
        yield f"pass mbedtls_{generator}_drbg_seed a true source of entropy{gone}"
    if "MBEDTLS_NET_C" not in macros:
        yield "pass mbedtls_ssl_set_bio its own functions"
    if "MBEDTLS_SSL_PROTO_DTLS" in macros:
        yield "pass mbedtls_ssl_set_timer_cb its own timers"
    if "MBEDTLS_SSL_PROTO_DTLS" in macros and peer == "server":
        yield "set up cookies with mbedtls_ssl_conf_dtls_cookies"
    if "MBEDTLS_PSA_CRYPTO_C" in macros:
        yield "call psa_crypto_init first"
    if "MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG" in macros:
        # From 4.0 no other function takes a generator, and mbedTLS's own are private.
        counted = f" (the figures include {generator.upper()}_DRBG as that)"
        yield "define mbedtls_psa_external_get_random, on a secure generator" + (
            counted if source.layout.has_crypto_apart else ""
        )
    if "MBEDTLS_HAVE_TIME" in macros:
        yield "have time()"
    if "MBEDTLS_PLATFORM_MS_TIME_ALT" in macros:
        yield "define mbedtls_ms_time"
    if p256m.DRIVER in macros:
        yield f"compile the two files in {source.layout.p256m} too"
