"""The figures that ship with the reference results are never other than their counts give."""

import gzip
import shutil

import pytest

from support import FIXTURE
from tlscost.analysis.data import summaries
from tlscost.analysis.data.dataset import Dataset
from tlscost.errors import InputError
from tlscost.store import reference
from tlscost.store.folder import check_destination, compressed, stored_bytes


@pytest.mark.parametrize("folder", summaries.summarised_folders(), ids=lambda folder: folder.name)
def test_the_shipped_figures_are_current(folder):
    is_current = stored_bytes(folder / summaries.FILE_NAME) == summaries.summaries_file(folder)
    assert is_current, "run `make summaries`"


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    monkeypatch.setattr(reference, "ROOT", tmp_path.resolve())
    folder = shutil.copytree(FIXTURE, tmp_path / "shipped")
    summaries.pack(folder)
    return folder


def handshakes(folder, metric="cest"):
    return Dataset.read(folder).table("handshakes", metric)


def edit(path, old, new):
    text = stored_bytes(path).decode()
    assert old in text
    compressed(path).write_bytes(gzip.compress(text.replace(old, new, 1).encode()))


@pytest.mark.parametrize("metric", ["cest", "instructions", "cpu_ns", "cycles"])
def test_they_give_the_same_rows_with_nothing_derived(shipped, monkeypatch, metric):
    derived = handshakes(FIXTURE, metric)
    monkeypatch.delattr(summaries, "derive")
    assert len(derived) > 0
    assert handshakes(shipped, metric) == derived


def test_changed_counts_win_over_them(shipped):
    heap = handshakes(shipped)["heap_peak_bytes"][0]
    log = shipped / "measurements.jsonl"
    text = stored_bytes(log).replace(b'"heap_peak_bytes":%d' % heap, b'"heap_peak_bytes":7')
    compressed(log).write_bytes(gzip.compress(text))
    assert handshakes(shipped)["heap_peak_bytes"][0] == 7


def test_changed_figures_are_not_believed(shipped):
    edit(shipped / summaries.FILE_NAME, f"[{handshakes(shipped)['total'][0]},", "[7,")
    assert handshakes(shipped) == handshakes(FIXTURE)


def test_another_way_to_derive_them_wins_too(shipped, monkeypatch):
    before = handshakes(shipped)
    monkeypatch.setitem(summaries.COMPONENT_OF, "prf", "auth")
    assert handshakes(shipped)["auth"][0] > before["auth"][0]


def test_a_copy_does_not_use_them(shipped, monkeypatch):
    copy = shutil.copytree(shipped, shipped.parent / "elsewhere" / "copy")
    monkeypatch.setattr(summaries, "derive", lambda *_: None)
    assert handshakes(copy).distinct("total") == set()


def test_a_damaged_line_is_refused_in_spite_of_them(shipped):
    edit(shipped / "measurements.jsonl", '"other",0,[[', '"other",0,[[-')
    with pytest.raises(InputError, match=r"measurements\.jsonl, line \d"):
        Dataset.read(shipped)


def test_the_counts_are_inflated_only_for_a_view_that_splits_them(shipped, monkeypatch):
    assert Dataset.read(shipped).table("operations", "cest") == Dataset.read(FIXTURE).table(
        "operations", "cest"
    )
    monkeypatch.delattr(summaries, "inflated")
    assert handshakes(shipped) == handshakes(FIXTURE)


def test_every_shipped_log_is_compressed():
    assert len(list(reference.ROOT.glob("*/*.jsonl.gz"))) > 30
    assert list(reference.ROOT.glob("*/*.jsonl")) == []


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data * 2, bytes.upper])
def test_a_damaged_stream_is_refused(shipped, damage):
    log = compressed(shipped / "records.jsonl")
    log.write_bytes(damage(log.read_bytes()))
    with pytest.raises(InputError, match=r"records\.jsonl\.gz is not one whole gzip stream"):
        Dataset.read(shipped)


def test_no_run_adds_to_a_compressed_folder(shipped):
    with pytest.raises(InputError, match="gunzip"):
        check_destination(shipped)
