"""Decision trees: for each variant, level, side and pair of services, what is cheapest."""

from collections.abc import Collection
from dataclasses import dataclass, field

from tlscost.analysis.data.axes import SETTING, skips_key_agreement, variant_of, with_axes
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.means import SOURCE
from tlscost.analysis.data.sections import Row, Section, frame_of
from tlscost.analysis.views.cost_groups import ranked, side_costs, weaker_groups
from tlscost.metrics import BOTH, METRICS, PEERS
from tlscost.text.formatting import brief, yes_no
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import Variant
from tlscost.tls.suites import typical_suite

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
    trees: dict[tuple[Variant, str], Node]  # by variant and level


def grow_forest(
    data: Dataset, metric: str, tolerance_percent: float, sides: Collection[str] = ()
) -> Forest:
    """The answers split the key exchanges: `no` lists those that lack the service."""
    data.require_measured(metric)
    sides = sides or (data.peers if data.server else SIDES)
    handshakes = data.measured("handshakes", metric)
    costs = side_costs(handshakes)
    places = dict.fromkeys((variant_of(row), row["level"]) for row in costs)
    # Where one tree has a choice of groups, each of its entries names its own.
    names_groups = {
        (variant_of(row), row["level"])
        for row in costs
        if row["group_choice"] != OF_THE_LEVEL or row["level"] == OWN
    }
    leaves: dict[tuple[object, ...], list[Row]] = {}
    for row in costs:
        suite, variant = typical_suite(row["key_exchange"]), variant_of(row)
        answers = (yes_no(suite.has_certificate), yes_no(suite.forward_secrecy))
        path = (row["level"], row["peer"], *answers)
        is_named = row["group"] and (variant, row["level"]) in names_groups
        standing = {
            "security": suite.security[0] if suite.ietf_objects else "acceptable",
            "removed_in": suite.removed_in or None,
            "entry": row["key_exchange"] + f"/{row['group']}" * bool(is_named),
        }
        leaves.setdefault((variant, *path), []).append(
            {**row, **dict(zip(PATH, path, strict=True)), **standing}
        )
    rows: list[Row] = []

    def leaf(*path: object) -> Node:
        members = ranked(leaves.get(path, []), tolerance_percent)
        rows.extend(members)
        return Node(_leaf_lines(members, metric) or ["none here"])

    def services(*path: object) -> Node:
        secrecy = {
            auth: Node(["forward secrecy?"], {a: leaf(*path, auth, a) for a in ("yes", "no")})
            for auth in ("yes", "no")
        }
        return Node(["asymmetric authentication?"], secrecy)

    is_classic = all(variant == Variant() for variant, _ in places)
    trees = {
        (variant, level): Node(
            [f"level {level}" + f", {variant.words}" * (not is_classic), "optimize for?"],
            {side: services(variant, level, side) for side in sides},
        )
        for variant, level in places
    }
    details = ["suites", "security", "removed_in", "tolerance_percent", *SOURCE, *SETTING, "entry"]
    frame = frame_of(rows, [*_COLUMNS, *details])
    lines = [*_caption(metric, tolerance_percent, rows), *weaker_groups(handshakes)]
    caption = "\n".join([*lines, data.provenance(metric)])
    return Forest(Section(frame, with_axes(frame, _COLUMNS), caption), trees)


def _leaf_lines(members: list[Row], metric: str) -> list[str]:
    groups: dict[int, list[str]] = {}
    for row in members:
        mark = "*" * (row["security"] != "acceptable")
        text = f"{row['entry']}{mark} {brief(row['cost'], metric)}"
        groups.setdefault(row["rank"], []).append(text)
    return [f"{rank}. {', '.join(texts)}" for rank, texts in groups.items()]


def _caption(metric: str, tolerance_percent: float, rows: list[Row]) -> list[str]:
    unit = "CPU time" if metric == "cpu_ns" else METRICS[metric].unit
    lines = [
        f"Mean cost per handshake, in {unit}; both is client plus server.",
        f"Key exchanges within {tolerance_percent:g}% of a cost group's cheapest share its rank.",
    ]
    if any(row["security"] != "acceptable" for row in rows):
        lines.append(
            "* RSA key transport and DHE are deprecated by the IETF, and static ECDH is "
            "discouraged; none is in mbedTLS 4."
        )
    if any(row["level"] == "low" for row in rows):
        lines.append("The keys of level low are too small to ship.")
    if any(row["resume"] != "none" for row in rows):
        lines.append("A resumed tree costs the second connection, and asks about the first.")
    if any(skips_key_agreement(variant_of(row)) for row in rows):
        lines.append("Resumed TLS 1.2 and DTLS agree on no new key: no fresh forward secrecy.")
    return lines
