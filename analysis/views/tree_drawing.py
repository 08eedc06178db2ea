"""Draws decision trees as text, DOT, SVG and Mermaid."""

import re
import subprocess
from collections.abc import Iterator

import graphviz

from tlscost.analysis.views.tree import Forest, Node
from tlscost.errors import InputError
from tlscost.text.formatting import printable
from tlscost.tls.protocols import Variant

_FONT = "DejaVu Sans,Helvetica,Arial,sans-serif"
_DOT_DEADLINE_S = 60


def as_text(forest: Forest) -> str:
    blocks = ["\n".join([": ".join(t.lines), *_text_lines(t, "")]) for t in forest.trees.values()]
    return "\n\n".join([*blocks, "\n".join(_caption(forest))]) + "\n"


def _text_lines(node: Node, indent: str) -> Iterator[str]:
    for index, (answer, child) in enumerate(node.branches.items(), 1):
        fork, stem = ("`-- ", "    ") if index == len(node.branches) else ("|-- ", "|   ")
        label = f"{answer}:".ljust(4)
        yield f"{indent}{fork}{label} {child.lines[0]}"
        yield from (f"{indent}{stem}{' ' * len(label)} {line}" for line in child.lines[1:])
        yield from _text_lines(child, indent + stem)


def as_dot(forest: Forest) -> str:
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
    graph.attr(label=label(["", *_caption(forest)], r"\l"), labeljust="l", ordering="out")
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
    return "\n".join([*lines, f'    caption["{label(_caption(forest))}"]', ""])


def _entity(match: re.Match[str]) -> str:
    return f"#{ord(match[0])};"


def _caption(forest: Forest) -> list[str]:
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
