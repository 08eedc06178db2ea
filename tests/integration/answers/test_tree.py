import csv
import json
import os
import subprocess
import sysconfig
from xml.etree import ElementTree

import pytest

from support import (
    DEADLINE_S,
    FIXTURE,
    HOSTILE,
    REFERENCE,
    ROOT,
    made_up_results,
    rows,
    shared,
    tlscost,
)

CONTRACT = ["level", "optimize_for", "asymmetric_auth", "forward_secrecy", "rank", "key_exchange"]


def leaf(table, *path):
    found = [row for row in table if tuple(row[column] for column in CONTRACT[:4]) == path]
    ranks = dict.fromkeys(row["rank"] for row in found)
    assert list(ranks) == [str(rank) for rank in range(1, len(ranks) + 1)]
    return [{row["key_exchange"] for row in found if row["rank"] == rank} for rank in ranks]


def svg_texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter() if each.tag.endswith("text")]


def test_the_thesiss_figures_give_the_thesiss_tree(tmp_path):
    costs = {}
    with shared("reference/thesis_handshakes.csv").open() as file:
        for row in csv.DictReader(file):
            peers = costs.setdefault(("callgrind", row["key_exchange"], row["level"]), {})
            peers[row["peer"]] = {"other": int(row["cest_mean"])}
    table = rows("tree", made_up_results(tmp_path, costs))
    expected = [{"RSA", "RSA-PSK"}, {"ECDH-RSA"}, {"ECDH-ECDSA"}]
    assert leaf(table, "normal", "client", "yes", "no") == expected
    assert leaf(table, "normal", "server", "yes", "no") == [{"ECDH-RSA", "ECDH-ECDSA"}, expected[0]]


def test_each_key_exchange_is_in_one_leaf_with_its_mean():
    table = rows("tree", REFERENCE)
    assert list(table[0])[:7] == [*CONTRACT, "cost"]
    assert (
        len(table)
        == len({(r["level"], r["optimize_for"], r["key_exchange"]) for r in table})
        == 120
    )
    means = {
        (row["level"], row["key_exchange"], row["peer"]): float(row["total"])
        for row in rows("table", REFERENCE, "--by", "key-exchange")
    }
    for row in table:
        name = row["key_exchange"]
        peers = ("client", "server") if row["optimize_for"] == "both" else (row["optimize_for"],)
        assert float(row["cost"]) == pytest.approx(sum(means[row["level"], name, p] for p in peers))
        assert (row["forward_secrecy"] == "yes") == ("DHE" in name)
        assert (row["asymmetric_auth"] == "no") == (name in ("PSK", "DHE-PSK", "ECDHE-PSK"))
        assert (row["security"] == "acceptable") == (name == "PSK" or name.startswith("ECDHE"))


def test_the_order_follows_the_results(tmp_path):
    costs = {"ECDHE-RSA": 300, "ECDHE-ECDSA": 104, "DHE-RSA": 100}
    made_up_results(
        tmp_path,
        {("papi", name, "high"): {"server": {"other": cost}} for name, cost in costs.items()},
    )
    path = ("high", "server", "yes", "yes")
    assert leaf(rows("tree", tmp_path), *path) == [{"DHE-RSA", "ECDHE-ECDSA"}, {"ECDHE-RSA"}]
    assert len(leaf(rows("tree", tmp_path, "--tolerance", "1"), *path)) == 3
    text = tlscost("tree", tmp_path).stdout
    assert "1. DHE-RSA* 100 ns, ECDHE-ECDSA 104 ns" in text
    assert text.count("none here") == 11
    assert (
        "no configuration for that side"
        in tlscost("tree", tmp_path, "--optimize-for", "both", status=2).stderr
    )


def test_every_drawing_has_the_same_leaves():
    def drawn(kind):
        return tlscost("tree", REFERENCE, "--levels", "high", "--format", kind).stdout

    leaves = [text for text in svg_texts(drawn("svg")) if text[:1].isdigit()]
    table = json.loads(drawn("json"))
    assert len(leaves) == len({tuple(row[column] for column in CONTRACT[:5]) for row in table})
    text, dot, mermaid = drawn("text"), drawn("dot"), drawn("mermaid").replace("#42;", "*")
    for line in leaves:
        assert line in text
        assert line in dot
        assert line.replace(". ", ": ") in mermaid


def test_a_label_stays_text(tmp_path):
    made_up_results(tmp_path, {("callgrind", "PSK", "low"): {"client": {"prf": 1}}}, HOSTILE)
    assert any(
        HOSTILE in text for text in svg_texts(tlscost("tree", tmp_path, "--format", "svg").stdout)
    )
    caption = tlscost("tree", tmp_path, "--format", "mermaid").stdout.splitlines()[-1]
    assert "#60;script#62;" in caption
    assert caption.count('"') == 2


def test_svg_without_graphviz_names_the_fix(tmp_path):
    env = {**os.environ, "PATH": str(tmp_path)}
    assert (
        "install graphviz" in tlscost("tree", FIXTURE, "--format", "svg", status=2, env=env).stderr
    )


@pytest.mark.slow
def test_the_script_saves_every_format(tmp_path):
    env = {**os.environ, "PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
    command = [ROOT / "scripts/decision_trees.sh", FIXTURE, "my trees", "--optimize-for", "client"]
    text = subprocess.check_output(command, cwd=tmp_path, env=env, text=True, timeout=DEADLINE_S)
    saved = {file.suffix: file.read_text() for file in (tmp_path / "my trees").iterdir()}
    assert saved.keys() == {".txt", ".csv", ".json", ".dot", ".mmd", ".svg"}
    assert saved[".txt"] == text
    assert {row["optimize_for"] for row in json.loads(saved[".json"])} == {"client"}
