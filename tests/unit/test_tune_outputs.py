"""What a rerun of `tune` replaces, and what it keeps."""

import pytest

from tlscost.profiler.progress import Progress
from tlscost.profiler.tuning.outputs import Outputs


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "written.json")
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def deliver(out, tmp_path_factory):
    def deliver(text, results=("manifest.json", "raw/a/profile")):
        run, outputs = tmp_path_factory.mktemp("run"), Outputs(out, Progress())
        for name in results:
            (run / name).parent.mkdir(parents=True, exist_ok=True)
            (run / name).write_text(text)
        outputs.write(out / "config.h", text)
        outputs.replace_results(out / "winner", run)
        return contents(out)

    return deliver


def test_its_own_files_are_replaced_and_the_users_stay(out, deliver):
    deliver("first")
    (out / "winner/raw/notes.txt").write_text("mine")
    assert deliver("second", ["manifest.json"]) == {
        "config.h": "second",
        "winner/manifest.json": "second",
        "winner/raw/notes.txt": "mine",
    }


def test_each_edit_is_kept_and_changed_results_stay_whole(out, deliver):
    deliver("first")
    (out / "config.h").write_text("edit 1")
    (out / "winner/raw/a/profile").write_text("longer")
    deliver("second")
    (out / "config.h").write_text("edit 2")
    assert deliver("third") == {
        **dict.fromkeys(("config.h", "winner/manifest.json", "winner/raw/a/profile"), "third"),
        "config.edited-1.h": "edit 1",
        "config.edited-2.h": "edit 2",
        "winner.edited-1/manifest.json": "first",
        "winner.edited-1/raw/a/profile": "longer",
    }


@pytest.mark.parametrize("listed", [None, b"", b'{"config.h": "', b"[]", b'{"\xff": "a"}'])
def test_without_its_list_only_equal_files_count_as_its_own(out, deliver, listed):
    before = deliver("first")

    def damage():
        (out / "written.json").unlink()
        if listed is not None:
            (out / "written.json").write_bytes(listed)

    damage()
    assert deliver("first") == before
    damage()
    after = deliver("second")
    assert after["config.edited-1.h"] == after["winner.edited-1/manifest.json"] == "first"
