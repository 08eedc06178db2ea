"""Every row says which library it is of, in its last column."""

import pytest

import tlscost as api
from support import ROOT, rows
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.views.query import Query
from tlscost.analysis.views.tables import tabulate
from tlscost.store.manifest import read_manifest

RELEASE = ROOT / "tests/fixtures/release"


@pytest.mark.parametrize(
    "line",
    [
        "table host",
        "table host --by key-exchange",
        "table host --view records",
        "table host --view agreement",
        "table chain --view certificates",
        "table smallest-heap --view footprint",
        "table board",
        "table loaded --view operations",
        "table primitives-loaded",
        "table --operations sha256 --device esp32",
        "explain board --suites 168",
        "tree host",
        "recommend --suites 168",
        "recommend --device esp32 --suites 168",
        "predict --device rp2040",
        "predict --device esp32 --view messages",
        "predict board --device esp32 --suites 168 --view energy",
        "crosscheck host smallest-heap",
        "compare host host",
        "compare primitives-host primitives-host",
    ],
)
def test_a_commands_rows_have_the_librarys_name(line):
    table = rows(*line.split(), cwd=RELEASE)
    assert {row["library_name"] for row in table} == {"mbedtls"}


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        *(("board", name) for name in ("handshakes", "operations", "messages", "samples")),
        ("board", "records"),
        ("smallest-heap", "footprints"),
        ("primitives-loaded", "primitives"),
    ],
)
def test_a_loaded_frame_ends_in_the_librarys_name(folder, name):
    frame = getattr(api.load(RELEASE / folder), name)
    assert (frame.columns[-1], set(frame["library_name"])) == ("library_name", {"mbedtls"})


def test_the_name_and_the_title_are_the_manifests(tmp_path):
    source = RELEASE / "smallest-heap"
    for log in source.glob("*.jsonl"):
        (tmp_path / log.name).write_bytes(log.read_bytes())
    read_manifest(source).replace(library_name="wolfssl").write(tmp_path)
    assert set(api.load(tmp_path).handshakes["library_name"]) == {"wolfssl"}
    (section,) = tabulate(Query(Dataset.read(tmp_path), "footprint", "instructions"))
    assert "Bytes of wolfSSL" in section.caption
    assert "mbedTLS" not in section.caption
