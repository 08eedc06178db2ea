"""Turns a project file into designs: its own, or else the usual ones."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from tlscost.analysis.plan.design import (
    ALLOWANCES,
    AUTHS,
    CONNECTION_MODES,
    MUTUAL,
    PSK,
    SERVER_CERTIFICATE,
    Design,
    ProductBudget,
    key_exchanges_of,
    suites_with,
    usual_suites,
)
from tlscost.analysis.plan.outcome import why_unsound
from tlscost.analysis.predict.applications import APPLICATIONS, RAW, Mqtt
from tlscost.analysis.predict.connection_modes import CONNECTION_ID, KEPT, RESUMED
from tlscost.analysis.predict.deployment import Deployment
from tlscost.analysis.predict.links.presets import CELLULAR
from tlscost.errors import InputError
from tlscost.store.conditions import KEY_TYPES
from tlscost.text.formatting import nearest, printable
from tlscost.text.quantities import MONTH_S, parse_duration, parse_size
from tlscost.tls.groups import OF_THE_LEVEL, is_hybrid, parse_groups
from tlscost.tls.libraries import why_not_in
from tlscost.tls.protocols import (
    DTLS12,
    PROTOCOL_NAMES,
    RESUMPTIONS,
    TLS12,
    TLS13,
    has_tls13_handshake,
    uses_datagrams,
)
from tlscost.tls.selection import Selection, parse_selectors
from tlscost.tls.soundness import Risk, suite_risks
from tlscost.tls.suites import Suite
from tlscost.workflows import inputs
from tlscost.workflows.deployment import deployment_of
from tlscost.workflows.flags import Flags
from tlscost.workflows.plan.firmware import ESP_IDF, FirmwareReader, ProductFirmware
from tlscost.workflows.plan.project_file import BUILD_KEYS, FLAG_OF_KEY, Keys, ProjectFile, in_keys
from tlscost.workflows.plan.server import Server, ServerReader

USUAL_PROTOCOLS = (TLS12, TLS13, DTLS12)
USUAL_ID_BYTES = 8
_AUTH_NAMES = {SERVER_CERTIFICATE: "certificate", MUTUAL: "mutual", PSK: "PSK"}
_LONGEST_NAME = 60
_OF_THE_PRODUCT = [
    *BUILD_KEYS.split(),
    *("budget.data", "budget.battery_life", "power.battery", "power.usable"),
    *("power.self_discharge", "power.sleep_current"),
]
# So that a datagram waits for its answer, as TCP's data does.
_ACKNOWLEDGEMENT_BYTES = 4
_PER_PERIOD = re.compile(r"(.+?) ?(?:/| per | a ) ?([a-z]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Proposal:
    """A design, with all that it takes to measure it."""

    design: Design
    keys: Keys  # with the defaults filled in
    firmware: ProductFirmware
    server: Server

    def use_with(self, values: Mapping[str, object]) -> Deployment:
        return deployment_of(self.keys.changed(values).flags(), self.firmware.device.profile)


def proposals(project: ProjectFile, note: Callable[[str], None]) -> list[Proposal]:
    reader = _ProposalReader(note)
    if not project.designs:
        found = _usual(project.common, reader)
    else:
        found = [reader.proposal(keys, f"design {n}") for n, keys in enumerate(project.designs, 1)]
        _check_together(project, found)
        if all(each.design.is_always_made for each in found):
            found = [*_usual(project.common, reader), *found]
    reader.note_idle()
    return found


def _usual(common: Keys, reader: "_ProposalReader") -> list[Proposal]:
    """Each protocol with each kind of authentication, but for those that the file rules out."""
    with common.reading():
        needs_id = _words(common.flags(), "--way", CONNECTION_MODES) == [CONNECTION_ID]
        protocols = inputs.protocols(common.flags()) or ((DTLS12,) if needs_id else USUAL_PROTOCOLS)
        auths = _words(common.flags(), "--auth", AUTHS) or AUTHS
    found = []
    for protocol, auth in product(protocols, auths):
        keys = common.changed({"protocol": protocol, "auth": auth})
        if protocol == DTLS12:
            keys = keys.with_defaults({"connection_id": USUAL_ID_BYTES})
        found.append(reader.proposal(keys, f"{PROTOCOL_NAMES[protocol]}, {_AUTH_NAMES[auth]}"))
    return [each for each in found if not each.design.obstacle] or found


def _check_together(project: ProjectFile, found: list[Proposal]) -> None:
    names: set[str] = set()
    has_always = any(each.design.is_always_made for each in found)
    rivals = [each for each in found if not each.design.is_always_made]
    for each, own in zip(found, project.own_keys, strict=True):
        keys, design = each.keys, each.design
        if design.name in names:
            raise keys.error("name", f"two designs are named '{design.name}'. Rename one.")
        names.add(design.name)
        shared = _OF_THE_PRODUCT if design.is_always_made else ["device"] if has_always else []
        if key := next((key for key in shared if key in own), None):
            raise keys.error(
                key,
                f"a design with always = true is in the same product as the others, so {key} must "
                "be the same for all. Move it to the top of the file.",
            )
        if not design.is_always_made and design.has_battery != rivals[0].design.has_battery:
            having = keys if design.has_battery else rivals[0].keys
            raise having.error(
                "power.battery", "designs are ranked by one figure, so give all a battery, or none."
            )


class _ProposalReader:
    """Designs share most of their keys, and what those lead to is read once."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self._firmwares, self._servers = FirmwareReader(), ServerReader(note)
        # By a key's place in the file: why it has no effect, or None once a design has used it.
        self._idle: dict[object, tuple[Keys, str, str] | None] = {}

    def proposal(self, keys: Keys, usual_name: str) -> Proposal:
        if "device" not in keys:
            raise InputError(
                f'{keys.path} names no device. Add a line such as device = "esp32c3" at its top; '
                "`tlscost devices` lists the chips."
            )
        firmware, server = self._firmwares.read(keys), self._servers.read(keys)
        said: list[str] = []
        with keys.reading():
            auth = keys.flags().choice("--auth", AUTHS) or server.usual_auth
            keys = keys.with_defaults(_defaults(keys, firmware, server, auth))
            flags = keys.flags(said.append)
            design = _design(keys, flags, firmware, server, auth, usual_name)
        for key in filter(keys.is_in_file, keys.entries):
            flag, place = FLAG_OF_KEY[key], keys.entries[key].place
            why = next((line for line in said if re.search(f"{flag}[, ].*no effect", line)), None)
            if why is None:
                self._idle[place] = None
            else:
                self._idle.setdefault(place, (keys, key, why.partition("no effect")[2]))
        return Proposal(design, keys, firmware, server)

    def note_idle(self) -> None:
        for keys, key, why in filter(None, self._idle.values()):
            self._note(f"{keys.place_of(key)}: {key} has no effect{in_keys(why)}")


def _defaults(
    keys: Keys, firmware: ProductFirmware, server: Server, auth: str
) -> dict[str, object]:
    is_cellular = firmware.device.profile.own_radio == CELLULAR
    application = keys.flags().choice("--application", APPLICATIONS) or RAW.name
    values: dict[str, object] = {
        "link.kind": "lte-m" if is_cellular else "wifi",
        "traffic.reply_bytes": _ACKNOWLEDGEMENT_BYTES if application == RAW.name else 0,
        # Servers restart, and devices lose their coverage.
        "traffic.reconnect": "1d",
        **firmware.sdk_settings,
    }
    if preset := server.preset:
        values |= {f"server.{key}": value for key, value in preset.sessions.items()}
        if application == Mqtt.name:
            values["traffic.topic"] = preset.topic
            values["traffic.login_bytes"] = preset.login_bytes.get(auth)
    return values


def _design(
    keys: Keys, flags: Flags, firmware: ProductFirmware, server: Server, auth: str, usual_name: str
) -> Design:
    use = deployment_of(flags, firmware.device.profile)
    id_bytes = flags.size("--connection-id", most=32) or 0
    with keys.reading("group"):
        groups = parse_groups(flags.text("--groups") or OF_THE_LEVEL)
        if groups[1:]:
            raise InputError("--groups takes one group. Make a design for each.")
    with keys.reading("suite"):
        named = _named_suites(flags)
    is_udp = use.payload.application.transports == ("UDP",) or (
        bool(id_bytes) and use.payload.application == RAW
    )
    protocols = inputs.protocols(flags) or ((DTLS12,) if is_udp else (TLS12, TLS13))
    if not any(map(uses_datagrams, protocols)):
        flags.note_idle(["--connection-id"], "but in DTLS")
    if firmware.sdk == ESP_IDF:
        flags.note_idle(["--small-records"], "under ESP-IDF, which never asks for small records")
    if auth != MUTUAL:
        flags.note_idle(["--client-key-type"], 'without auth = "mutual"')
    design = Design(
        name=" ".join(printable(flags.text("--name") or usual_name).split()) or usual_name,
        protocols=protocols,
        auth=auth,
        suites=(),
        group=groups[0],
        connection_id_bytes=id_bytes if any(map(uses_datagrams, protocols)) else 0,
        client_key_type=flags.choice("--client-key-type", KEY_TYPES) or Design.client_key_type,
        allowed=frozenset(ALLOWANCES[word] for word in _words(flags, "--allow", ALLOWANCES)),
        use=use,
        budget=_budget(flags),
        has_battery=flags.text("--battery") is not None,
        is_always_made=flags.is_set("--always"),
    )
    if len(design.name) > _LONGEST_NAME:
        raise InputError(f"--name takes at most {_LONGEST_NAME} characters. Shorten it.")
    if not design.has_battery:
        flags.note_idle(["--usable", "--self-discharge"], "without --battery")
    return _with_modes(_with_suites(design, named, firmware, server), flags, firmware)


def _words(flags: Flags, flag: str, choices: Mapping[str, object] | tuple[str, ...]) -> list[str]:
    spellings = {re.sub("[-_ ]", "", each): each for each in choices}
    words = []
    for text in flags.texts(flag):
        if (word := re.sub("[-_ ]", "", text.lower())) not in spellings:
            hint = (
                f" Did you mean '{spellings[near]}'?" if (near := nearest(word, spellings)) else ""
            )
            raise InputError(
                f"{flag} '{text[:40]}' is unknown.{hint} Choose from {', '.join(choices)}."
            )
        words.append(spellings[word])
    return words


def _named_suites(flags: Flags) -> Selection | None:
    texts = flags.texts("--suites")
    return parse_selectors(" ".join(texts)) if texts else None


def _budget(flags: Flags) -> ProductBudget:
    life_s = flags.parsed("--least-life", parse_duration)
    if life_s and flags.text("--battery") is None:
        raise InputError('--least-life needs a battery. Add battery = "2xAA" under [power].')
    return ProductBudget(
        heap_bytes=flags.size("--max-heap", least=1),
        flash_bytes=flags.size("--max-flash", least=1),
        latency_s=flags.parsed("--max-time", parse_duration),
        monthly_bytes=flags.parsed("--max-data", _monthly_bytes),
        life_s=life_s,
    )


def _monthly_bytes(flag: str, text: str) -> float:
    match = _PER_PERIOD.fullmatch(text.strip()[:100])
    if match is None:
        parse_size(flag, text, least=1)  # to refuse what is no size at all
        size = text.strip()
        raise InputError(f"{flag} '{text[:40]}' is ambiguous. Write {size}/month or {size}/day.")
    try:
        period_s = parse_duration(flag, f"1{match[2]}")
    except InputError:
        periods = ("day", "week", "month", "year")
        near = nearest(match[2].lower(), periods) or "month"
        raise InputError(
            f"{flag} '{text[:40]}' has no such period. Did you mean '{match[1]}/{near}'?"
        ) from None
    return parse_size(flag, match[1], least=1) * MONTH_S / period_s


def _with_suites(
    design: Design, named: Selection | None, firmware: ProductFirmware, server: Server
) -> Design:
    """And with only the protocols that have one. If none has, the first reason is the obstacle."""
    suites: dict[str, list[Suite]] = {}
    reasons = []
    for protocol in design.protocols:
        try:
            suites[protocol] = _suites(design, protocol, named, firmware, server)
        except _RuledOutError as reason:
            reasons.append(str(reason))
    if not suites:
        return replace(design, obstacle=reasons[0])
    every = dict.fromkeys(suite for each in suites.values() for suite in each)
    return replace(design, protocols=tuple(suites), suites=tuple(every))


class _RuledOutError(Exception):
    pass


def _suites(
    design: Design,
    protocol: str,
    named: Selection | None,
    firmware: ProductFirmware,
    server: Server,
) -> list[Suite]:
    if reason := next(filter(None, _obstacles(design, protocol, firmware, server)), ""):
        raise _RuledOutError(reason)
    served = server.key_exchanges if design.auth != PSK else None
    kinds = [
        [suite for suite in suites_with(protocol, name) if named is None or named.holds(suite)]
        for name in key_exchanges_of(design.auth)
        if served is None or name in served
    ]
    every = [suite for kind in kinds for suite in kind]
    accepted = [s for s in every if server.suites is None or server.suites.holds(s)]
    with_what = f"{PROTOCOL_NAMES[protocol]} with auth = {design.auth}"
    if not every:
        chain = " and the server's key" if served else ""
        raise _RuledOutError(f"no such suite goes with {with_what}{chain}")
    if not accepted:
        raise _RuledOutError(f"{server.title} accepts no suite for {with_what}")
    found = [s for kind in kinds for s in usual_suites(kind, design.allowed, server.suites)]
    if named:
        found += [
            suite
            for suite in accepted
            if suite.id in named.named and set(suite_risks(suite)) <= design.allowed
        ]
    if not found:
        risks = (tuple(r for r in suite_risks(s) if r not in design.allowed) for s in accepted)
        raise _RuledOutError(why_unsound(min(risks, key=_gravity)))
    return list(dict.fromkeys(found))


def _gravity(risks: tuple[Risk, ...]) -> tuple[bool, int]:
    return not set(risks) <= set(ALLOWANCES.values()), len(risks)


def _obstacles(
    design: Design, protocol: str, firmware: ProductFirmware, server: Server
) -> Iterator[str]:
    name, application = PROTOCOL_NAMES[protocol], design.use.payload.application
    if ("UDP" if uses_datagrams(protocol) else "TCP") not in application.transports:
        yield f"{application.title} does not run over {name}"
    group = "" if design.group == OF_THE_LEVEL else design.group
    yield why_not_in(firmware.build.library_name, protocol, group)
    if has_tls13_handshake(protocol) and firmware.build.library == "2.28":
        yield "mbedTLS 2.28 has no TLS 1.3"
    if is_hybrid(group) and not has_tls13_handshake(protocol):
        yield f"{group} is not a group of {name}"
    if server.preset and protocol not in server.preset.auths:
        yield f"{server.title} has no {name}"
    elif server.preset and design.auth not in (auths := server.preset.auths[protocol]):
        yield f"in {name}, {server.title} takes only auth = {' or '.join(auths)}"


def _with_modes(design: Design, flags: Flags, firmware: ProductFirmware) -> Design:
    modes = _words(flags, "--way", CONNECTION_MODES) or list(CONNECTION_MODES)
    if design.is_always_made and KEPT in modes:
        modes.remove(KEPT)  # its rest would be counted twice
        if not modes:
            raise InputError("--way cannot be kept in a design with always = true. Leave it out.")
    if modes == [CONNECTION_ID] and not design.connection_id_bytes:
        raise InputError("--way connection_id needs DTLS and --connection-id, as 8. Add them.")
    resume, schedule = flags.choice("--resume", RESUMPTIONS), design.use.schedule
    # The user's build may have no tickets.
    resumptions: tuple[str, ...] = ("ticket", "id") if firmware.build.config else ("ticket",)
    if resume:
        resumptions = () if resume == "none" else (resume,)
    lifetime_s = schedule.session_lifetime_s
    if RESUMED not in modes or (lifetime_s is not None and lifetime_s <= schedule.interval_s):
        resumptions = ()
    if modes == [RESUMED] and not resumptions:
        return replace(design, obstacle=design.obstacle or "the server does not resume in time")
    return replace(design, modes=tuple(modes), resumptions=resumptions)
