"""Decision trees: for each level, side and pair of services, the key exchanges, cheapest first."""

from collections.abc import Collection
from dataclasses import dataclass, field

from tlscost.analysis.cost_groups import ranked, side_costs
from tlscost.analysis.dataset import Dataset
from tlscost.analysis.means import SOURCE
from tlscost.analysis.sections import Row, Section, frame_of
from tlscost.cost_model import BOTH, PEERS
from tlscost.suites import typical_suite
from tlscost.wording import UNITS, brief, yes_no

SIDES = (*PEERS, BOTH)

PATH = ["level", "optimize_for", "asymmetric_auth", "forward_secrecy"]
_COLUMNS = [*PATH, "rank", "key_exchange", "cost"]


@dataclass(frozen=True)
class Node:
    """A question with a branch for each answer, or a leaf with a line for each rank."""

    lines: list[str]
    branches: dict[str, "Node"] = field(default_factory=dict)


@dataclass(frozen=True)
class Forest:
    section: Section
    trees: dict[str, Node]  # by level


def grow_forest(
    data: Dataset, metric: str, tolerance_percent: float, sides: Collection[str] = SIDES
) -> Forest:
    """The answers split the key exchanges: `no` lists those that lack the service."""
    data.require_measured(metric)
    leaves: dict[tuple[str, ...], list[Row]] = {}
    costs = side_costs(data.measured("handshakes", metric))
    for row in costs:
        suite = typical_suite(row["key_exchange"])
        answers = (yes_no(suite.has_certificate), yes_no(suite.forward_secrecy))
        path = (row["level"], row["peer"], *answers)
        standing = {
            "security": suite.security[0] if suite.ietf_objects else "acceptable",
            "removed_in": suite.removed_in or None,
        }
        leaves.setdefault(path, []).append(
            {**row, **dict(zip(PATH, path, strict=True)), **standing}
        )
    rows: list[Row] = []

    def leaf(*path: str) -> Node:
        members = ranked(leaves.get(path, []), tolerance_percent)
        rows.extend(members)
        return Node(_leaf_lines(members, metric) or ["none here"])

    def services(level: str, side: str) -> Node:
        secrecy = {
            auth: Node(["forward secrecy?"], {a: leaf(level, side, auth, a) for a in ("yes", "no")})
            for auth in ("yes", "no")
        }
        return Node(["asymmetric authentication?"], secrecy)

    trees = {
        level: Node([f"level {level}", "optimize for?"], {s: services(level, s) for s in sides})
        for level in dict.fromkeys(row["level"] for row in costs)
    }
    details = ["suites", "security", "removed_in", "tolerance_percent", *SOURCE]
    caption = _caption(data, metric, tolerance_percent, rows)
    return Forest(Section(frame_of(rows, [*_COLUMNS, *details]), _COLUMNS, caption), trees)


def _leaf_lines(members: list[Row], metric: str) -> list[str]:
    groups: dict[int, list[str]] = {}
    for row in members:
        mark = "*" * (row["security"] != "acceptable")
        text = f"{row['key_exchange']}{mark} {brief(row['cost'], metric)}"
        groups.setdefault(row["rank"], []).append(text)
    return [f"{rank}. {', '.join(texts)}" for rank, texts in groups.items()]


def _caption(data: Dataset, metric: str, tolerance_percent: float, rows: list[Row]) -> str:
    unit = "CPU time" if metric == "cpu_ns" else UNITS[metric]
    lines = [
        f"Mean cost per handshake, in {unit}; both is client plus server.",
        f"Key exchanges within {tolerance_percent:g}% of a group's cheapest share its rank.",
    ]
    if any(row["security"] != "acceptable" for row in rows):
        lines.append(
            "* RSA key transport and DHE are deprecated by the IETF, and static ECDH is "
            "discouraged; none is in mbedTLS 4."
        )
    if any(row["level"] == "low" for row in rows):
        lines.append("The keys of level low are too small to ship.")
    return "\n".join([*lines, data.provenance(metric)])
