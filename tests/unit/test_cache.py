"""A damaged entry of the cache is made again, once, and keys never are."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tlscost.errors import InputError
from tlscost.profiler.build import cache

FILES = {"program": b"code", "include/deep/config.h": b"#define A 1\n", "empty.c": b""}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    return cache.cache_root()


class Maker:
    calls = 0

    def __call__(self, folder):
        self.calls += 1
        for name, content in FILES.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def empty_every_file(folder):
    for name in contents(folder):
        (folder / name).write_bytes(b"")


DAMAGE = {
    "a file emptied": lambda entry: (entry / "program").write_bytes(b""),
    "a file edited": lambda entry: (entry / "include/deep/config.h").write_text("#define A 2\n"),
    "a file deleted": lambda entry: (entry / "empty.c").unlink(),
    "a folder deleted": lambda entry: shutil.rmtree(entry / "include"),
    "the entry emptied": lambda entry: (shutil.rmtree(entry), entry.mkdir()),
    "the entry deleted": shutil.rmtree,
    "the entry now a file": lambda entry: (shutil.rmtree(entry), entry.touch()),
    "its checksums emptied too": lambda entry: empty_every_file(entry.parent),
    "no checksums, as in 0.1.0": lambda entry: (entry.parent / ".one.checksums").unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_made_again(root, damage):
    entry, make = root / "programs/one", Maker()
    cache.produce(cache.produce(entry, make), make)
    assert make.calls == 1
    DAMAGE[damage](entry)
    cache.produce(cache.produce(entry, make), make)
    assert (make.calls, contents(entry)) == (2, FILES)


def test_runs_mend_an_entry_once_and_never_take_away_its_good_files(root):
    entry, make = root / "sources/one", Maker()
    cache.produce(entry, make)
    stop = threading.Event()

    def read_on():
        while not stop.is_set():
            assert (entry / "include/deep/config.h").read_bytes()

    with ThreadPoolExecutor(5) as pool:
        reader = pool.submit(read_on)
        try:
            for _ in range(5):
                (entry / "program").unlink()
                seen = pool.map(lambda _: contents(cache.produce(entry, make)), range(4))
                assert list(seen) == [FILES] * 4
        finally:
            stop.set()
        reader.result()
    assert make.calls == 6


def test_a_failure_to_mend_loses_nothing(root):
    entry = cache.produce(root / "downloads/one", Maker())
    (entry / "empty.c").unlink()

    def fail(folder):
        raise InputError("no network")

    with pytest.raises(InputError):
        cache.produce(entry, fail)
    assert (entry / "program").read_bytes() == b"code" and not cache.is_whole(entry)


def test_an_entry_may_lie_inside_another(root):
    outer, inner = Maker(), Maker()
    for _ in range(2):
        cache.produce(cache.produce(root / "programs/one", outer) / "chip.image", inner)
    assert (outer.calls, inner.calls) == (1, 1)


@pytest.mark.parametrize("place", ["a cache/tlscost/credentials", "keys", "tlscost/sources"])
def test_keys_are_never_replaced(root, tmp_path, place):
    entry, make = tmp_path / place / "normal", Maker()
    cache.produce(entry, make)
    (entry / "program").write_bytes(b"the user's own")
    (entry / "empty.c").rename(entry / "notes.txt")
    before = contents(entry.parent)
    cache.produce(entry, make)
    assert (make.calls, contents(entry.parent)) == (1, before)
    assert {each.name for each in entry.parent.iterdir()} == {"normal", ".normal.lock"}
