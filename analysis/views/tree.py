"""Decision trees that lead to the cheapest key exchange, drawn as text, DOT, SVG or Mermaid."""

import re
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from tlscost.analysis.data.axes import SETTING, skips_key_agreement, variant_of, with_axes
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.means import SOURCE
from tlscost.analysis.data.sections import Row, Section, Table
from tlscost.analysis.views.cost_groups import ranked, side_costs, weaker_groups
from tlscost.errors import InputError
from tlscost.metrics import BOTH, METRICS, PEERS
from tlscost.text.formatting import brief, printable, yes_no
from tlscost.tls.groups import OF_THE_LEVEL
from tlscost.tls.levels import OWN
from tlscost.tls.protocols import Variant
from tlscost.tls.suites import typical_suite

SIDES = (*PEERS, BOTH)

PATH = ["level", "optimize_for", "asymmetric_auth", "forward_secrecy"]
_COLUMNS = [*PATH, "rank", "key_exchange", "cost"]
_FONT = "DejaVu Sans,Helvetica,Arial,sans-serif"
_DOT_DEADLINE_S = 60


@dataclass(frozen=True)
class Node:
    """A question with a branch for each answer, or a leaf with a line for each rank."""

    lines: list[str]
    branches: dict[str, "Node"] = field(default_factory=dict)


@dataclass(frozen=True)
class Forest:
    section: Section
    trees: dict[tuple[Variant, str], Node]  # by variant and level
    leaves: dict[tuple[object, ...], list[list[Row]]]  # by variant and `PATH`: each cost group


def grow_forest(
    data: Dataset, metric: str, tolerance_percent: float, sides: Collection[str] = ()
) -> Forest:
    """The answers split the key exchanges: `no` lists those without the service."""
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
            "entry": f"{row['key_exchange']}/{row['group']}" if is_named else row["key_exchange"],
        }
        leaves.setdefault((variant, *path), []).append(
            {**row, **dict(zip(PATH, path, strict=True)), **standing}
        )
    groups: dict[tuple[object, ...], list[list[Row]]] = {}

    def leaf(*path: object) -> Node:
        members = ranked(leaves.get(path, []), tolerance_percent)
        groups[path] = [list(group) for _, group in groupby(members, lambda row: row["rank"])]
        return Node([_leaf_line(group, metric) for group in groups[path]] or ["none here"])

    def services(*path: object) -> Node:
        secrecy = {
            auth: Node(["forward secrecy?"], {a: leaf(*path, auth, a) for a in ("yes", "no")})
            for auth in ("yes", "no")
        }
        return Node(["certificates?"], secrecy)

    is_classic = all(variant == Variant() for variant, _ in places)
    trees = {
        (variant, level): Node(
            [
                f"level {level}" if is_classic else f"level {level}, {variant.words}",
                "optimize for?",
            ],
            {side: services(variant, level, side) for side in sides},
        )
        for variant, level in places
    }
    rows = [row for each in groups.values() for group in each for row in group]
    details = ["suites", "security", "removed_in", "tolerance_percent", *SOURCE, *SETTING, "entry"]
    table = Table.of(rows, [*_COLUMNS, *details])
    lines = [*_caption(metric, tolerance_percent, rows), *weaker_groups(handshakes)]
    caption = "\n".join([*lines, data.provenance(metric)])
    return Forest(Section(table, with_axes(table, _COLUMNS), caption), trees, groups)


def _leaf_line(group: list[Row], metric: str) -> str:
    texts = []
    for row in group:
        mark = "" if row["security"] == "acceptable" else "*"
        texts.append(f"{row['entry']}{mark} {brief(row['cost'], metric)}")
    return f"{group[0]['rank']}. {', '.join(texts)}"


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


def as_text(forest: Forest) -> str:
    blocks = ["\n".join([": ".join(t.lines), *_text_lines(t, "")]) for t in forest.trees.values()]
    return "\n\n".join([*blocks, "\n".join(_caption_lines(forest))]) + "\n"


def _text_lines(node: Node, indent: str) -> Iterator[str]:
    for index, (answer, child) in enumerate(node.branches.items(), 1):
        fork, stem = ("`-- ", "    ") if index == len(node.branches) else ("|-- ", "|   ")
        label = f"{answer}:".ljust(4)
        yield f"{indent}{fork}{label} {child.lines[0]}"
        yield from (f"{indent}{stem}{' ' * len(label)} {line}" for line in child.lines[1:])
        yield from _text_lines(child, indent + stem)


def as_dot(forest: Forest) -> str:
    import graphviz  # late, since most trees are drawn as text or not at all

    def label(lines: list[str], ending: str) -> str:
        # Graphviz reads entities and backslashes in any label.
        escaped = (graphviz.escape(line.replace("&", "&amp;")) for line in lines)
        return str(graphviz.nohtml("".join(line + ending for line in escaped)))

    font = {"fontname": _FONT, "fontsize": "11"}
    graph = graphviz.Digraph(
        "decision_trees",
        graph_attr={"rankdir": "LR", "nodesep": "0.12", "ranksep": "0.35", "pad": "0.15", **font},
        node_attr={"shape": "box", "style": "filled", "color": "#555555", **font},
        edge_attr={"color": "#555555", "arrowsize": "0.6", **font},
    )
    graph.attr(label=label(["", *_caption_lines(forest)], r"\l"), labeljust="l", ordering="out")
    for name, node, parent, answer in _nodes(forest):
        if node.branches:
            graph.node(name, label(node.lines, r"\n"), style="filled,rounded", fillcolor="#e3f1fa")
        else:
            graph.node(name, label(node.lines, r"\l"), fillcolor="white")
        if parent:
            graph.edge(parent, name, label=answer)
    return str(graph.source)


def as_svg(forest: Forest) -> str:
    install = "Install it with: sudo apt-get install graphviz. Or pass --format dot or mermaid."
    try:
        return subprocess.run(
            ["dot", "-Tsvg"],
            input=as_dot(forest),
            capture_output=True,
            encoding="utf-8",
            timeout=_DOT_DEADLINE_S,
            check=True,
        ).stdout
    except FileNotFoundError as error:
        raise InputError(f"SVG needs Graphviz's dot. {install}") from error
    except subprocess.SubprocessError as error:
        cause = getattr(error, "stderr", None) or error
        raise InputError(f"Graphviz's dot failed: {cause}. {install}") from error


def as_mermaid(forest: Forest) -> str:
    def label(lines: list[str]) -> str:
        # Mermaid would read markup, and takes `1. ` for a Markdown list, which it cannot draw.
        texts = (re.sub(r"^(\d+)\. ", r"\1: ", line) for line in lines)
        return "<br/>".join(re.sub(r"[^\w ,.:?()%-]|_", _entity, text) for text in texts)

    lines = ["flowchart LR", '    %%{init: {"flowchart": {"wrappingWidth": 600}}}%%']
    for name, node, parent, answer in _nodes(forest):
        shape = '("{}")' if node.branches else '["{}"]'
        edge = f"{parent} -->|{answer}| " if parent else ""
        lines.append(f"    {edge}{name}{shape.format(label(node.lines))}")
    return "\n".join([*lines, f'    caption["{label(_caption_lines(forest))}"]', ""])


# By the name of the format.
DRAWINGS = {"table": as_text, "text": as_text, "dot": as_dot, "svg": as_svg, "mermaid": as_mermaid}


def _entity(match: re.Match[str]) -> str:
    return f"#{ord(match[0])};"


def _caption_lines(forest: Forest) -> list[str]:
    return [printable(line) for line in forest.section.caption.splitlines()]


def _nodes(forest: Forest) -> Iterator[tuple[str, Node, str, str]]:
    """Each node's name, the node, its parent's name, and the answer that leads to it."""

    def below(name: str, node: Node) -> Iterator[tuple[str, Node, str, str]]:
        for answer, child in node.branches.items():
            yield f"{name}_{answer}", child, name, answer
            yield from below(f"{name}_{answer}", child)

    for (variant, level), tree in forest.trees.items():
        name = re.sub(r"\W", "_", "_".join([level, *(variant if variant != Variant() else ())]))
        yield name, tree, "", ""
        yield from below(name, tree)
