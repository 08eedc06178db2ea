"""Writes a plan's page, and beside it the files to ship."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tlscost.analysis.plan import duties
from tlscost.analysis.plan.answer import PlanAnswer
from tlscost.analysis.plan.outcome import Contender
from tlscost.analysis.report.plan_page import plan_page
from tlscost.emit import Form, esp_idf, kconfig, zephyr
from tlscost.emit.mbedtls import user_config
from tlscost.emit.openssl import openssl_string
from tlscost.emit.prose import comment, listed
from tlscost.emit.settings import Settings
from tlscost.emit.writers import emit
from tlscost.errors import InputError
from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.progress import Progress
from tlscost.profiler.tuning.outputs import Outputs
from tlscost.store.folder import check_writable
from tlscost.tls.libraries import MBEDTLS, buffer_bytes
from tlscost.workflows.plan.firmware import ESP_IDF, ZEPHYR
from tlscost.workflows.plan.ranking import Ranked
from tlscost.workflows.plan.sdk_lines import sdk_lines

PAGE, SERVER, USER_CONFIG = "report.html", "server.txt", "mbedtls_user_config.h"


def check(out: Path) -> None:
    """Before anything is measured. A project's own prj.conf must never be replaced."""
    is_empty = not out.exists() or (out.is_dir() and not any(out.glob("[!.]*")))
    if not is_empty and not (Outputs.is_ours(out) and not (out / "tuning.json").exists()):
        raise InputError(f"{out} exists and is no folder of `tlscost plan`. Pass a new --out.")
    check_writable(out, "--out")


def write(out: Path, answer: PlanAnswer, ranked: Ranked, progress: Progress) -> list[str]:
    """If no design fits, no file of an earlier one stays to be shipped."""
    members = answer.first.members if answer.shipped else []
    lists = {}
    for best in members:
        whose = f" for {best.design.name}" if members[1:] else ""
        lists[f"What the server must do{whose}"] = _duties_of_server(best, ranked)
        lists[f"What the firmware must do{whose}"] = list(duties.of_firmware(best))
    files = dict(_files(members, ranked)) if members else {}
    files = {PAGE: plan_page(answer, lists, files), **files}
    outputs = Outputs(out, progress)
    outputs.keep_only(files)
    for name, text in files.items():
        outputs.write(out / name, text.rstrip("\n") + "\n")
    return list(files)


def _files(members: Sequence[Contender], ranked: Ranked) -> Iterator[tuple[str, str]]:
    connections = [replace(duties.settings_for(each), purpose=each.design.name) for each in members]
    for place in range(1, len(connections)):
        word = re.sub("[^a-z0-9]+", "_", connections[place].purpose.lower()).strip("_")[:24]
        is_free = word and all(each.suffix != f"_{word}" for each in connections)
        suffix = f"_{word}" if is_free else f"_{word}_{place + 1}".replace("__", "_")
        connections[place] = replace(connections[place], suffix=suffix)
    yield from _build_files(members, connections, ranked)
    for best, settings in zip(members, connections, strict=True):
        yield f"tls_settings{settings.suffix}.h", _c_settings(best, settings)
    yield (
        SERVER,
        "\n\n".join(_of_server(*each, ranked) for each in zip(members, connections, strict=True)),
    )


def _c_settings(best: Contender, settings: Settings) -> str:
    code = emit(settings, Form.C).text
    heading, end, body = code.partition("\n */\n")
    # Each connection's arrays get names of their own, so that one file can include them all.
    for name in re.findall(r"^static const [\w ]+ (\w+)\[\]", body, re.MULTILINE):
        body = re.sub(rf"\b{name}(?=[\[),])", name + settings.suffix, body)
    musts = listed(
        f"For the figures of '{best.design.name}', it must also:", duties.of_firmware(best)
    )
    more = f"\n *\n{comment(' *', musts)}" if musts else ""
    return settings.renamed(heading) + more + end + settings.renamed(body)


def _duties_of_server(best: Contender, ranked: Ranked) -> list[str]:
    return [*duties.of_server(best), *(ranked.tuned.peer_must if ranked.tuned else ())]


def _of_server(best: Contender, settings: Settings, ranked: Ranked) -> str:
    musts = _duties_of_server(best, ranked)
    paragraphs = listed(f"For '{best.design.name}', the server must:", musts)
    parts = ["\n".join(line.removeprefix(" ") for line in comment("", paragraphs).splitlines())]
    ciphers, remarks = openssl_string(settings)
    if ciphers:
        command = remarks[0].removeprefix("Use it as: ").replace("STRING", ciphers)
        parts.append(f"To try the device's handshake, with your files for the capitals:\n{command}")
    if settings.connection_id_bytes:
        parts.append("OpenSSL 3 has no connection id. mbedTLS and wolfSSL have.")
    return "\n\n".join(parts)


def _build_files(
    members: Sequence[Contender], connections: Sequence[Settings], ranked: Ranked
) -> Iterator[tuple[str, str]]:
    firmware, tuned = ranked.proposals[0].firmware, ranked.tuned
    build = firmware.build
    macros: dict[str, str | None] = dict(build.defines) | dict.fromkeys(build.undefines)
    if firmware.sdk != ESP_IDF and any(map(duties.saves_connection, members)):
        macros[duties.SERIALIZATION] = ""
    if firmware.sdk == ESP_IDF:
        yield "sdkconfig.defaults", _sdkconfig(members, connections, ranked, macros)
    elif firmware.sdk == ZEPHYR:
        yield from _for_zephyr(members, connections, macros)
    elif build.library_name == MBEDTLS and not tuned and not (build.config and not macros):
        # The flash that was planned is without these.
        changed = members[0].cpu.data.manifest.build.changed_for_target or ()
        roomy = () if build.config else backend_named(MBEDTLS).left_out_for_room
        left_out = {name: None for name in roomy if name in changed}
        yield USER_CONFIG, user_config(connections, left_out | macros)
    if tuned:
        for name in tuned.headers:
            yield name, Path(tuned.folder, name).read_text("utf-8")


def _sdkconfig(
    members: Sequence[Contender],
    connections: Sequence[Settings],
    ranked: Ranked,
    macros: dict[str, str | None],
) -> str:
    tuned, first = ranked.tuned, members[0]
    remarks = list(tuned.sdk_remarks) if tuned else []
    if tuned and tuned.sdkconfig:
        remarks.append(
            "The plan's heap and flash are those of upstream's mbedTLS with these lines. ESP-IDF "
            "has a fork, and drivers. Name your build as config in the plan to measure it."
        )
    elif tuned:
        remarks.append(esp_idf.HEADER_DIFFERS)
    elif ranked.proposals[0].firmware.build.config is None:
        remarks.append(
            "The plan's heap and flash are those of mbedTLS's own defaults. ESP-IDF has a smaller "
            "output buffer, and a fork. Name your build as config in the plan to measure it."
        )
    if macros:
        remarks.append(f"The plan also sets {', '.join(macros)}. Set their options too.")
    text = sdk_lines(members, connections, tuned.sdk_options if tuned else {}, remarks)
    lines = {"PM_ENABLE": True, "FREERTOS_USE_TICKLESS_IDLE": True}
    keys = ranked.proposals[0].keys
    is_declined = keys.is_in_file("power.light_sleep") and not keys.value("power.light_sleep")
    if duties.stays_on_wifi(first) and not is_declined:
        why = (
            "The plan's battery life rests on it"
            if first.design.use.power.light_sleep
            else "The plan's battery life is without it, and far shorter"
        )
        title = f"Automatic light sleep, which esp_pm_configure() then turns on. {why}."
        return text + kconfig.fragment([], {title: lines})
    if first.design.has_battery and not first.design.use.power.radio and first.cycle.sleeps:
        names = " and ".join(f"CONFIG_{name}=y" for name in lines)
        remark = f"The plan has it in deep sleep between reports. To stay on Wi-Fi, set {names}."
        return f"{text}\n\n{comment('#', [remark])}"
    return text


def _for_zephyr(
    members: Sequence[Contender], connections: Sequence[Settings], macros: dict[str, str | None]
) -> Iterator[tuple[str, str]]:
    limits = members[0].cpu.data.manifest.build.limits
    in_bytes, out_bytes = (buffer_bytes(limits, way) or FULL_RECORD_BYTES for way in ("IN", "OUT"))
    peak_bytes = sum(each.heap_bytes for each in members)
    title = (
        f"The buffers that the plan measured. The heap is its peak of {peak_bytes:,} bytes, and an "
        "assumed quarter more for the allocator."
    )
    memory = zephyr.memory_lines(title, in_bytes, duties.reserved_heap_bytes(members))
    if out_bytes != in_bytes:
        macros = macros | {"MBEDTLS_SSL_OUT_CONTENT_LEN": str(out_bytes)}
    if macros:
        memory |= zephyr.user_config_lines(USER_CONFIG, connections[0])
    yield "prj.conf", zephyr.prj_conf(connections[0], memory, connections[1:]).text
    if macros:
        yield USER_CONFIG, user_config([], macros)
