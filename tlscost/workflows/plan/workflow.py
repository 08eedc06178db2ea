"""Reads a project file, ranks its designs, and says what the first one rests on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tlscost.analysis.plan.answer import PlanAnswer
from tlscost.analysis.plan.design import PSK
from tlscost.analysis.plan.duties import reserved_heap_bytes
from tlscost.errors import LimitError
from tlscost.profiler.progress import Progress
from tlscost.store.conditions import ChainShape
from tlscost.store.remarks import DYNAMIC_BUFFERS
from tlscost.workflows.plan.assumptions import most_important
from tlscost.workflows.plan.designs import proposals
from tlscost.workflows.plan.firmware import ESP_IDF, NO_SDK, ZEPHYR
from tlscost.workflows.plan.measuring import DesignResults, StagesOnly
from tlscost.workflows.plan.project_file import in_keys, read_project_file
from tlscost.workflows.plan.ranking import Ranked, rank


@dataclass(frozen=True)
class Planned:
    answer: PlanAnswer
    written: list[str]  # the names of the files in the folder to ship

    @property
    def failure(self) -> LimitError | None:
        first = self.answer.first
        if first.fits:
            return None
        return LimitError(
            f"no design fits. The nearest is '{first.design.name}': "
            f"{self.answer.in_the_way(first)}."
        )


class _InKeys(StagesOnly):
    def note(self, message: str) -> None:
        self._shown.note(in_keys(message))

    def building(self, message: str) -> None:
        self._shown.building(message)


def plan(file: Path, out: Path | None, library: str | None, progress: Progress) -> Planned:
    """`library` overrides the file's."""
    project = read_project_file(file)
    if library is not None:
        common, *designs = (
            k.changed({"library": library}) for k in (project.common, *project.designs)
        )
        project = replace(project, common=common, designs=designs)
    found = proposals(project, progress.note)
    if out:
        from tlscost.workflows.plan import shipping

        shipping.check(out)
    are_named = any(not keys.value("always") for keys in project.designs)
    ranked = rank(found, DesignResults(_InKeys(progress)), tunes_all=are_named)
    first, proposal = ranked[0], ranked[0].proposals[0]
    best = first.outcome.best
    answer = PlanAnswer(
        [each.outcome for each in ranked],
        most_important(proposal, best) if best else [],
        list(_cautions(first)),
        list(_remarks(ranked, are_named=are_named)),
        proposal.server.preset.sources if proposal.server.preset else [],
        in_keys,
    )
    return Planned(answer, shipping.write(out, answer, first, progress) if out else [])


def _cautions(first: Ranked) -> Iterator[str]:
    """Where the files to ship may miss a budget that the figures meet."""
    sdk, outcome = first.proposals[0].firmware.sdk, first.outcome
    if sdk != NO_SDK and first.tuned and not first.tuned.sdkconfig:
        yield (
            "The sizes are those of the tuned header, for building mbedTLS yourself. The lines for "
            "your SDK keep more modules. Build with them, and name that as config to measure it."
        )
    reserved, most_bytes = reserved_heap_bytes(outcome.members), outcome.design.budget.heap_bytes
    if sdk == ZEPHYR and outcome.fits and most_bytes and reserved > most_bytes:
        yield (
            f"prj.conf reserves {reserved:,} bytes of heap, which is MORE than the budget: every "
            "connection's peak, and an assumed quarter for the allocator."
        )


def _remarks(ranked: list[Ranked], *, are_named: bool) -> Iterator[str]:
    proposal, design = ranked[0].proposals[0], ranked[0].outcome.design
    keys, use = proposal.keys, design.use
    rivals = (e.outcome for e in ranked if e.outcome.fits and e.outcome.design.auth != PSK)
    if design.auth == PSK and not are_named and (rival := next(rivals, None)):
        yield (
            "A pre-shared key must be made for each device, and kept by the server. With "
            f"certificates, the best is '{rival.design.name}'."
        )
    if left := [
        k for k in ("link.kind", "traffic.bytes", "traffic.interval") if not keys.is_in_file(k)
    ]:
        yield f"Not in the file, and so assumed: {', '.join(left)}."
    if use.schedule.always_reconnects and not keys.is_in_file("traffic.reconnect"):
        yield (
            "Each report is taken to need a full handshake, since servers restart. If yours keeps "
            "a connection or session for longer than a day, set traffic.reconnect."
        )
    if use.modem:
        yield f"The chip is taken to have {use.modem}."
    if isinstance(proposal.server.chain, ChainShape) and design.auth != PSK:
        yield "The server's chain is a surrogate, with the sizes of its preset's RSA chain."
    firmware = proposal.firmware
    if firmware.sdk != NO_SDK and not (firmware.build.config or ranked[0].tuned):
        yield "Your SDK's build has other modules, and so other sizes. config measures yours."
    if firmware.sdk == ESP_IDF and design.budget.heap_bytes:
        yield DYNAMIC_BUFFERS
    has_own_wifi = firmware.sdk == ESP_IDF and not use.power.radio
    if has_own_wifi and design.has_battery:
        if keys.is_in_file("power.light_sleep"):
            why = "as the file says"
        elif "power.light_sleep" in keys:
            why = "as CONFIG_PM_ENABLE and CONFIG_FREERTOS_USE_TICKLESS_IDLE are in your sdkconfig"
        else:
            why = "which needs CONFIG_PM_ENABLE. ESP-IDF has that off by default"
        how = "with" if use.power.light_sleep else "WITHOUT"
        yield f"Staying on Wi-Fi is priced {how} light sleep, {why}."
