"""Compares the handshakes of two results folders: as rows, as tables and in sentences."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import mean

from tlscost.analysis.compare.budgets import COST, FLASH, Budget
from tlscost.analysis.compare.changes import FASTER, FIGURES, SLOWER, STATES, figures
from tlscost.analysis.compare.comparison import AnyResults, Comparison, common_metric, top_rows
from tlscost.analysis.compare.functions import MOST_OF_A_CHANGE, Functions, compare_functions
from tlscost.analysis.compare.pairing import (
    CELL_LABELS,
    CellPair,
    HandshakeChange,
    Pairing,
    find_changes,
    pair_cells,
)
from tlscost.analysis.compare.settings import differing_settings
from tlscost.analysis.compare.side_by_side import OF_AN_OVERVIEW, ComparedSide, SideBySide
from tlscost.analysis.data.axes import VARIANT, with_details
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.footprint import no_footprints
from tlscost.analysis.data.record_costs import record_fits
from tlscost.analysis.data.sections import Row, Section
from tlscost.analysis.predict.time_source import TimeSource
from tlscost.errors import InputError
from tlscost.metrics import COMPONENT_OF, METRICS, OTHER, Engine
from tlscost.store.cell import Cell, group_choice
from tlscost.store.folder import raw_profile_path
from tlscost.store.manifest import DEFAULT_PEER
from tlscost.text.formatting import brief, counted, some
from tlscost.text.headings import heading

_OF_A_FUNCTION = ["old_calls", "new_calls", "fate"]
_OF_A_RECORD = ["protocol", "cipher", "direction", "quantity", *FIGURES]
_RECORD_QUANTITIES = {
    "per_record": ("per_record", 1),
    "per_1000_bytes": ("per_byte", 1000),
    "wire_overhead_bytes": ("wire_overhead_bytes", 1),
}
_COSTS = ("longest_step", "setup")
_AXES = ("protocol", "resume", "client_auth", "level", "group", "payload_bytes")
# A mean spans only configurations that agree in these.
_OF_A_MEAN = ("protocol", "resume", "client_auth", "level", "group_choice")
_MOST_NAMED = 3
_NOTABLE_SHARE = 0.05

# For a library's name, the operation that each of its probed functions counts as.
Probes = Callable[[str], Mapping[str, str]]


@dataclass(frozen=True)
class HandshakeComparison(Comparison[HandshakeChange]):
    SUBJECT, SCOPE = "handshake cost", "each peer of each configuration"
    CASE, NARROWING = "configuration", "--suites, --levels or --peer"
    old: Dataset
    new: Dataset
    pairing: Pairing
    probes: Probes
    overview: SideBySide | None = None
    _functions: dict[HandshakeChange, Functions | str] = field(default_factory=dict, init=False)

    @property
    def is_a_choice(self) -> bool:
        return self.overview is not None and not self.budgets

    def findings(self) -> list[str]:
        """The largest rise and the largest fall, each with its causes, and what a user changed."""
        if self.overview:
            return [*self.overview.remarks, *super().findings()]
        largest = {change.outcome: change for change in reversed(self.moved)}
        lines = [self._finding(largest[each]) for each in (SLOWER, FASTER) if each in largest]
        return [*lines, *super().findings()]

    def warnings(self) -> list[str]:
        found = super().warnings()
        if self.has_baseline and any(d.manifest.build.imported for d in (self.old, self.new)):
            found.append(
                "imported results do not tell their build, so its settings are not compared"
            )
        if self.old.server or self.new.server:
            found.append(
                "a connection to a real server has real randomness, so no two cost the same"
            )
        failing = {c.pair for c in self.changes if c.new.status == "failed" and not c.old.total}
        # Under a ceiling, the verdict tells of these.
        if failing and not any(budget.is_ceiling for budget in self.budgets):
            cells = counted(len(failing), "configuration")
            found.append(f"NEW failed in {cells} for which OLD has no number either")
        return found

    def tables(self, top: int, *, verbose: bool = True) -> list[Section]:
        if self.overview is None:
            return super().tables(top, verbose=verbose)
        sections = [each for each in self.overview.tables(top) if len(each.table)]
        return [*sections, *super().tables(top)] if verbose else sections

    def functions(self, change: HandshakeChange) -> Functions | str:
        """Or else, why none can be named."""
        if change not in self._functions:
            self._functions[change] = self._read_functions(change)
        return self._functions[change]

    def _why_without(self, name: str, data: AnyResults) -> str:
        assert isinstance(data, Dataset)
        if data.manifest.build.imported:
            return f"{data.folder} was imported, and holds only costs. Measure with `tlscost run`."
        if name == FLASH:
            return str(no_footprints(data))
        return f"{data.folder} has no {name} figure for your peer. Repeat `tlscost run`."

    def _probed(self, operation: str) -> list[str]:
        """The functions whose whole cost it is, less those of a protocol that is not compared."""
        if self.old.manifest.library_name != self.new.manifest.library_name:
            return []
        probes = self.probes(self.new.manifest.library_name)
        names = [name for name, each in probes.items() if each == operation]
        has_tls13 = any(cell.suite.is_tls13 for pair in self.pairing.matched for cell in pair)
        return [name for name in names if has_tls13 or "tls13" not in name]

    def _read_functions(self, change: HandshakeChange) -> Functions | str:
        if self.old.manifest.library_name != self.new.manifest.library_name:
            return "two libraries share no function"
        if not self.new.target.is_host:
            return "a device has no call graph"
        if set(self.engines) != {Engine.CALLGRIND}:
            return "only callgrind sees functions, as with --metric cest"
        paths = []
        for name, data, cell in zip(("OLD", "NEW"), (self.old, self.new), change.pair, strict=True):
            assert cell
            paths.append(raw_profile_path(data.folder, cell, change.peer))
            if not paths[-1].is_file():
                return f"{name} has no profile of this handshake, as `tlscost run` leaves in raw/"
        try:
            return compare_functions(paths[0], paths[1], self.metric)
        except InputError as error:
            # The verdict does not rest on these files.
            return str(error).removesuffix(".")

    def _rows(self, top: int) -> dict[str, tuple[list[Row], list[str]]]:
        """Profiles are slow to read, so only handshakes that a reader is shown get functions."""
        leaders = [change for change, _ in _family_leaders(self.moved)[:top]]
        cells = [self._cell_row(change, is_leader=change in leaders) for change in self.changes]
        components, operations, resources = [], [], []
        for change in self.compared:
            components += change.part_rows("component", change.components)
            operations += change.part_rows("operation", change.operations)
            resources += change.part_rows("quantity", change.resources)
        for row in operations:
            row["component"] = COMPONENT_OF[row["operation"]]
        functions = [row for change in leaders for row in self._function_rows(change, top)]
        of_a_part = [*CELL_LABELS, *FIGURES, "reason"]
        found = {
            "cell": (cells, [*CELL_LABELS, *FIGURES, "outcome", "operation", "function", *STATES]),
            "component": (components, [*of_a_part, "component"]),
            "operation": (operations, [*of_a_part, "component", "operation"]),
            "function": (functions, [*of_a_part, "function", *_OF_A_FUNCTION]),
            "resource": (resources, [*of_a_part, "quantity"]),
            "record": (self._record_rows(), _OF_A_RECORD),
        }
        if self.overview:
            found["overview"] = self.overview.rows, OF_AN_OVERVIEW
        return found

    def _cell_row(self, change: HandshakeChange, *, is_leader: bool) -> Row:
        row = change.row | {"operation": next(iter(change.causes(change.operations)), None)}
        if is_leader and isinstance(functions := self.functions(change), Functions):
            holder = functions.innermost_holding(change.figures["change"])
            row["function"] = holder or next(iter(change.causes(functions.costs)), None)
        return row

    def _function_rows(self, change: HandshakeChange, top: int) -> list[Row]:
        functions = self.functions(change)
        if isinstance(functions, str):
            return []
        moved = {name: functions.costs[name] for name in functions.most_moved(top)}
        rows = change.part_rows("function", moved)
        for row, name in zip(rows, moved, strict=True):
            row["old_calls"], row["new_calls"] = functions.calls[name]
            row["fate"] = functions.fate(name)
        return rows

    def _record_rows(self) -> list[Row]:
        fits = []
        for data, engine in zip((self.old, self.new), self.engines, strict=True):
            records = {key: each for key, each in data.records.items() if each.engine == engine}
            rows = record_fits(records, self.metric)
            fits.append({(row["protocol"], row["cipher"], row["direction"]): row for row in rows})
        kinds = {(a.protocol, b.protocol, b.suite.cipher) for a, b in self.pairing.matched}
        return [
            {"protocol": protocol, "cipher": cipher, "direction": direction, "quantity": quantity}
            | figures(*(round(each[column] * factor) for each in (old, new)))
            for (protocol, cipher, direction), new in fits[1].items()
            for earlier in sorted(kind[0] for kind in kinds if kind[1:] == (protocol, cipher))
            if (old := fits[0].get((earlier, cipher, direction)))
            for quantity, (column, factor) in _RECORD_QUANTITIES.items()
            if old["status"] == new["status"] == "ok"
        ]

    def _tables(self, top: int) -> list[Section]:
        sections = [self._cells(top), self._unmatched(top)]
        # Beside a handshake that stayed as it was, its smallest parts are only noise.
        if self.moved:
            sections += [self._means("component", top), self._means("operation", top)]
            sections.append(self._function_table(self.moved[0], top))
        return [*sections, self._resources(), self._records(top)]

    def _cells(self, top: int) -> Section:
        rows = [
            self._cell_row(change, is_leader=index < top) | {"alike": alike or None}
            for index, (change, alike) in enumerate(_family_leaders(self.moved))
        ]
        shown = [*self._shown_labels, "peer", "old", "new", "change_percent", "alike"]
        caption = ""
        if any(row["alike"] for row in rows[:top]):
            caption = "Alike counts the other ciphers that moved the same way, by no more."
        title = "Handshakes, with what moved most in each"
        return top_rows("cell", title, rows, [*shown, "operation", "function"], top, caption)

    def _moved_table(self, top: int) -> Section:
        rows = [
            self._cell_row(change, is_leader=False) for change, _ in _family_leaders(self.moved)
        ]
        labels = [name for name in self._shown_labels if name in _AXES]
        varying = [name for name in labels if len({row[name] for row in rows[:top]}) > 1]
        same = [
            f"{heading(n).words.lower()} {rows[0][n]}"
            for n in labels
            if rows and rows[0][n] and n not in varying
        ]
        caption = f"All with {', '.join(same)}." if same else ""
        shown = ["key_exchange", *varying, "peer", "old", "new", "change_percent", "operation"]
        title = "Costs that moved, with the cipher that moved most in each key exchange"
        return top_rows("cell", title, rows, shown, top, caption)

    def _unmatched(self, top: int) -> Section:
        rows: dict[object, Row] = {}
        for change, alike in _family_leaders(self.unmatched):
            row, key = change.row | {"alike": alike or None}, (change.pair, change.outcome)
            rows[key] = row | {"peer": "both"} if key in rows else row
        shown = [*self._shown_labels, "peer", "alike", *STATES]
        return top_rows("unmatched", "Without a number on both sides", [*rows.values()], shown, top)

    def _means(self, name: str, top: int) -> Section:
        found: dict[tuple[tuple[str, ...], str, str], list[tuple[int, int]]] = {}
        for change in self.compared:
            cell = change.pair.cell
            axes = (*cell.variant, cell.level, group_choice(cell))
            parts = change.components if name == "component" else change.operations
            for part, costs in parts.items():
                found.setdefault((axes, change.peer, part), []).append(costs)
        rows = [
            {
                **dict(zip(_OF_A_MEAN, axes, strict=True)),
                "peer": peer,
                name: part,
                "handshakes": len(costs),
                **figures(*(round(mean(side)) for side in zip(*costs, strict=True))),
            }
            for (axes, peer, part), costs in found.items()
        ]
        varying = [axis for axis in _OF_A_MEAN if len({row[axis] for row in rows}) > 1]
        rows = sorted(filter(self.is_notable, rows), key=lambda row: -abs(row["change"]))
        if name == "operation" and isinstance(self.functions(self.moved[0]), str):
            for row in rows[:top]:
                row["probed_function"] = some(self._probed(row[name]), 1) or None
        if name == "component":
            rows = [row | {name: heading(row[name]).words} for row in rows]
        shown = [name, *varying, "peer", "handshakes", *FIGURES, "probed_function"]
        title = f"By {name}: the mean of the handshakes that have it"
        return top_rows(name, title, rows, shown, top)

    def _function_table(self, change: HandshakeChange, top: int) -> Section:
        rows, shown = self._function_rows(change, top), ["function", *FIGURES, *_OF_A_FUNCTION]
        title = f"By function, in {self.words(change)}"
        caption = "Self costs in the handshake. A function also vanishes if renamed or inlined."
        return top_rows("function", title, rows, shown, len(rows), caption)

    def _resources(self) -> Section:
        found: dict[tuple[str, str], list[Row]] = {}
        for change in self.compared:
            for row in change.part_rows("quantity", change.resources):
                if self.is_notable(row) if row["quantity"] in _COSTS else row["change"]:
                    found.setdefault((row["quantity"], change.peer), []).append(row)
        rows = [
            max(each, key=lambda row: (row["change"] > 0, abs(row["change"])))
            | {"handshakes": len(each), "quantity": str(heading(quantity))}
            for (quantity, _), each in sorted(found.items())
        ]
        shown = ["quantity", "peer", "handshakes", *FIGURES, *self._shown_labels]
        title = "Memory, bytes and steps: the largest rise, or else the largest fall"
        unit = METRICS[self.metric].short_unit
        caption = f"Handshakes counts those that changed. Steps and set-up are in {unit}."
        return top_rows("resource", title, rows, shown, len(rows), caption)

    def _records(self, top: int) -> Section:
        rows = list(filter(self.is_notable, self._record_rows()))
        rows.sort(key=lambda row: -abs(row["change_percent"] or 0))
        rows = [row | {"quantity": str(heading(row["quantity"]))} for row in rows]
        shown = _OF_A_RECORD if len({row["protocol"] for row in rows}) > 1 else _OF_A_RECORD[1:]
        return top_rows("record", "Records of application data, as fitted", rows, shown, top)

    @cached_property
    def _shown_labels(self) -> list[str]:
        """The suite, and the axes that tell the configurations apart."""
        cells = [pair.cell for pair in self.pairing.pairs]
        varying = [axis for axis in _AXES if len({getattr(cell, axis) for cell in cells}) > 1]
        # A level and a kind of agreement usually settle the group.
        groups = {(cell.level, cell.suite.agreement, cell.group) for cell in cells if cell.group}
        if "group" in varying and len(groups) == len({each[:2] for each in groups}):
            varying.remove("group")
        has_tls13 = any(cell.suite.is_tls13 for cell in cells)
        return ["suite", "key_exchange", *varying] if has_tls13 else ["suite", *varying]

    def words(self, change: HandshakeChange) -> str:
        cell, varying = change.pair.cell, set(self._shown_labels)
        details = [
            cell.variant.words if varying.intersection(VARIANT) else "",
            cell.key_exchange,
            cell.group if "group" in varying else "",
            f"{cell.payload_bytes:,} bytes" if "payload_bytes" in varying else "",
        ]
        return with_details(f"the {change.peer} of {cell.suite.name} at {cell.level}", details)

    def _finding(self, change: HandshakeChange) -> str:
        old, new = (brief(change.figures[side], self.metric) for side in ("old", "new"))
        blamed, explained = [], 0.0
        for operation in change.causes(change.operations)[:_MOST_NAMED]:
            before, after = change.operations[operation]
            if explained < MOST_OF_A_CHANGE:
                blamed.append(operation)
            explained += (after - before) / change.figures["change"]
        missed = (check for check in (*self.checks, *self.large_rises) if check.over)
        if any(check.budget.name == COST and check.worst.change is change for check in missed):
            text = "That rise in cost is mostly in "
        else:
            text = (
                f"Largest {'rise' if change.outcome == SLOWER else 'fall'} in cost: "
                f"{change.percent:+,.2f}%, from {old} to {new}, in {self.words(change)}. Mostly in "
            )
        text += ", ".join("other code" if each == OTHER else each for each in blamed)
        functions = self.functions(change)
        if not isinstance(functions, str):
            return " ".join([f"{text}.", *_function_sentences(change, functions)])
        if probed := some(self._probed(blamed[0]), 2, " or "):
            text += f"; {blamed[0]} is {probed} with all that it calls"
        return f"{text}. No deeper function can be named: {functions}."


def _function_sentences(change: HandshakeChange, functions: Functions) -> Iterator[str]:
    if holder := functions.innermost_holding(change.figures["change"]):
        yield f"Most of it lies under {holder}."
    if causes := change.causes(functions.costs):
        yield f"Self cost moved most in {causes[0]}."
    fates = {functions.fate(name): name for name in reversed(functions.most_moved(0))}
    for fate, name in fates.items():
        if fate and max(functions.costs[name]) >= _NOTABLE_SHARE * abs(change.figures["change"]):
            yield f"{name} {fate}."


def _family_leaders(changes: list[HandshakeChange]) -> list[tuple[HandshakeChange, int]]:
    """The first of each family with one outcome, and how many others it stands for.

    Configurations that differ in the cipher alone mostly move together, and are a family.
    """
    families: dict[object, list[HandshakeChange]] = {}
    for change in changes:
        family = change.pair.cell.suite.key_exchange, change.pair.cell.replace(suite_id=0)
        key = family, change.peer, change.outcome, change.new.reason
        families.setdefault(key, []).append(change)
    return [(members[0], len(members) - 1) for members in families.values()]


def compare(
    old: Dataset | None,
    new: Dataset,
    asked_metric: str | None,
    is_chosen: Callable[[Cell], bool],
    peers: Collection[str],
    budgets: Sequence[Budget],
    probes: Probes,
    *,
    is_side_by_side: bool = False,
    cpus: Sequence[TimeSource | None] = (None, None),
) -> HandshakeComparison:
    """`cpus` predict each side's time, where the two stand side by side."""
    metric, engines = common_metric(old or new, new, asked_metric)
    if old is None:
        cells = sorted(_chosen(new, engines[1], is_chosen), key=lambda cell: cell.rank)
        alone = Pairing([CellPair(None, cell) for cell in cells], {})
        found = find_changes(alone, (new, new), engines, metric, peers)
        return HandshakeComparison(
            new, new, metric, engines, found, [], budgets, False, alone, probes
        )
    before, after = _chosen(old, engines[0], is_chosen), _chosen(new, engines[1], is_chosen)
    pairing = pair_cells(before, after, has_server=bool(old.server or new.server))
    if not pairing.matched:
        raise InputError(
            f"the folders share no configuration: {old.folder} holds {_contents(before)}; and "
            f"{new.folder} {_contents(after)}. Run both with the same --suites, --levels, "
            "--protocol, --groups and payload. To check only ceilings, pass NEW alone."
        )
    changes = find_changes(pairing, (old, new), engines, metric, peers)
    if not any(change.old.status == "ok" and all(change.pair) for change in changes):
        cause = next((f" ({each.old.reason})" for each in changes if each.old.reason), "")
        raise InputError(
            f"{old.folder} has no {metric} for a chosen peer of what both folders hold{cause}. "
            "Choose another --peer or --metric, or repeat `tlscost run`."
        )
    guarded = {change.peer for change in changes if change.old.status == "ok"}
    if budgets and guarded == {peer := old.manifest.default_peer}:
        raise InputError(
            f"in both folders the {peer} is {DEFAULT_PEER}, so a budget for it would guard nothing "
            "of yours. Choose the other --peer."
        )
    levels = [(first.level, second.level) for first, second in pairing.matched]
    settings = differing_settings(old.manifest, new.manifest, pairing.across, engines, levels)
    overview = None
    if is_side_by_side and any(change.is_compared for change in changes):
        sides = ComparedSide(old, engines[0], cpus[0]), ComparedSide(new, engines[1], cpus[1])
        overview = SideBySide(sides, metric, changes)
    return HandshakeComparison(
        old, new, metric, engines, changes, settings, budgets, True, pairing, probes, overview
    )


def _chosen(data: Dataset, engine: Engine, is_chosen: Callable[[Cell], bool]) -> list[Cell]:
    if chosen := [cell for cell, each in data.measurements if each == engine and is_chosen(cell)]:
        return chosen
    raise InputError(
        f"{data.folder} holds no such configuration. Widen --suites, --levels, --protocol and the "
        "like, or run them."
    )


def _contents(cells: Collection[Cell]) -> str:
    """With one in full, which the other folder does not have: so no two descriptions are alike."""
    first, *others = sorted(cells, key=lambda cell: cell.rank)
    details = [first.variant.words, first.key_exchange, first.group]
    details.append(f"payload {first.payload_bytes:,}")
    if first.server_bytes != first.payload_bytes:
        details.append(f"reply {first.server_bytes:,}")
    example = with_details(f"{first.suite.name} at {first.level}", details)
    axes = [(c.suite.key_exchange, c.level, c.variant.words) for c in (first, *others)]
    kinds, levels, variants = ("/".join(dict.fromkeys(each)) for each in zip(*axes, strict=True))
    return f"{kinds} at {levels} ({variants}), such as {example}" if others else example
