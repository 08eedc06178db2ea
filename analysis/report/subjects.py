"""What the report's chapters chart: of each protocol, one way to connect."""

from dataclasses import dataclass, replace

from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.report.chart import Chart
from tlscost.store.cell import Cell, CellFilter, group_choice
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import PROTOCOLS, TLS12, Variant


@dataclass(frozen=True)
class Subject:
    data: Dataset
    protocol: str = ""
    words: str = ""  # none where the page has nothing but classic cells
    is_one_of_several: bool = False

    @property
    def statement(self) -> str:
        others = " The flags --resume, --client-auth and --groups chart another way to connect."
        return f"For {self.words}.{others * self.is_one_of_several}"

    def labelled(self, chart: Chart) -> Chart:
        """A saved chart must say by itself what it is of."""
        suffix = f"-{self.protocol}" * (self.protocol not in ("", TLS12))
        details = [*filter(None, [self.words]), *self.data.manifest.load.sentences]
        title = "\n".join([chart.title, *details])
        height = chart.height_inches + 0.2 * len(details)
        return replace(chart, name=chart.name + suffix, title=title, height_inches=height)


def charted_subjects(data: Dataset, metric: str) -> list[Subject]:
    cells = list(data.measured_cells(metric))
    if all(cell.variant == Variant() and group_choice(cell) == OF_THE_LEVEL for cell in cells):
        return [Subject(data, TLS12)]
    by_protocol = ([cell for cell in cells if cell.protocol == each] for each in PROTOCOLS)
    return [_plainest(data, each) for each in by_protocol if each]


def _plainest(data: Dataset, cells: list[Cell]) -> Subject:
    """The first variant, in the level's group or else in one other for each key exchange."""
    variant = min((cell.variant for cell in cells), key=lambda each: each.rank)
    choices: dict[tuple[str, bool], str] = {}
    for cell in sorted(cells, key=lambda c: (group_choice(c) != OF_THE_LEVEL, c.group)):
        if cell.variant == variant:
            choices.setdefault(_kind(cell), group_choice(cell))

    def holds(cell: Cell) -> bool:
        return cell.variant == variant and choices.get(_kind(cell)) == group_choice(cell)

    named = sorted(
        {c.group for c in cells if holds(c) and (group_choice(c) != OF_THE_LEVEL or c.level == OWN)}
        - {""}
    )
    groups = f"with {' or '.join(named)}" if named else "with each level's group"
    chosen = data.only(axes=CellFilter(protocols=(variant.protocol,))).where(holds)
    return Subject(
        chosen, variant.protocol, f"{variant.words}, {groups}", not all(map(holds, cells))
    )


def _kind(cell: Cell) -> tuple[str, bool]:
    return cell.suite.key_exchange, cell.level == OWN
