"""`compare` on folders of primitives."""

import pytest

from support import FIXTURE, PRIMITIVES_FIXTURE, rows, tlscost
from support.made_primitives import line, made_primitives
from tlscost.store.reference import primitives_folder
from tlscost.targets import TARGETS


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("compared")
    old = [
        line("sha256", 16, 1000, family="sha256", code_bytes=2000),
        line("sha256", 64, 2000, family="sha256"),
        line("md5", 16, 500, family="md5"),
        line("sha1", 16, 700, family="sha1"),
        line("mine", None, 300, family="own", code_sha256="a" * 64),
        line("rc4_encrypt", 16, status="unsupported", reason="no RC4", family="rc4"),
    ]
    new = [
        line("sha256", 16, 1030, family="sha256", code_bytes=1200),
        line("sha256", 64, 2000, family="sha256"),
        line("md5", 16, status="failed", reason="wrong answer", family="md5"),
        line("mine", None, 150, family="own", code_sha256="b" * 64),
        line("newer", None, 100, family="own", code_sha256="b" * 64),
        old[-1],
    ]
    return made_primitives(root / "old", old), made_primitives(root / "new", new)


def test_each_operation_and_size_has_its_outcome(folders):
    table = rows("compare", *folders)
    assert {(row["metric"], row["origin"]) for row in table} == {("instructions", "emulated")}
    costs = {
        (row["operation"], row["size_bytes"]): (row["outcome"], row["change"])
        for row in table
        if row["section"] == "primitive"
    }
    assert costs == {
        ("sha256", "16"): ("dearer", "30"),
        ("sha256", "64"): ("same", "0"),
        ("md5", "16"): ("broken", ""),
        ("sha1", "16"): ("missing", ""),
        ("mine", ""): ("cheaper", "-150"),
        ("newer", ""): ("added", ""),
        ("rc4_encrypt", "16"): ("unmeasured", ""),
    }
    assert [row["change"] for row in table if row["quantity"] == "code_bytes"] == ["-800"]
    assert [row["setting"] for row in table if row["setting"]] == ["code outside mbedTLS"]


def test_a_reader_is_told_what_moved_and_where_the_numbers_come_from(folders):
    text = " ".join(tlscost("compare", *folders).stdout.split())
    assert text.startswith("Of 3 primitive costs: 1 slower, 1 faster, 1 unchanged.")
    assert "1 now failed or unsupported and 1 missing from NEW" in text
    assert "Emulated by QEMU" in text and "wrong answer" in text


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--fail-above 50%", 3),
        ("--fail-above 3% --operations sha256,own", 0),
        ("--fail-above 2.9% --operations sha256,own", 3),
        ("--fail-above 0% --operations sha256 --sizes 64", 0),
        ("--fail-above 50% --operations sha256,sha1", 3),
        ("--fail-above 50% --operations sha256,rc4", 2),
        ("--fail-above 50% --operations sha256 --sizes 16,32", 2),
        ("--operations sha256,sha512", 0),
    ],
)
def test_the_budget_guards_all_that_is_named(folders, flags, status):
    result = tlscost("compare", *folders, *flags.split(), status=status)
    assert result.stdout.startswith("Failed") == (status == 3)


def test_a_measured_folder_equals_itself():
    result = tlscost("compare", PRIMITIVES_FIXTURE, PRIMITIVES_FIXTURE, "--fail-above", "0%")
    assert result.stdout.startswith("Passed: none of")


def test_what_cannot_be_compared_is_refused(folders):
    old, new = folders
    for arguments, message in (
        ((old, FIXTURE), "holds handshakes"),
        ((FIXTURE, FIXTURE, "--sizes", 16), "holds handshakes"),
        ((old, primitives_folder(TARGETS["cortex-m4"], "3.6")), "the targets differ"),
        ((old, new, "--peer", "client"), "--peer is for handshakes"),
        ((old, new, "--metric", "cest"), "holds no cest"),
        ((old, new, "--operations", "newer"), "Run both with the same --operations"),
    ):
        assert message in tlscost("compare", *arguments, status=2).stderr


def test_shared_operations_without_a_figure_are_not_blamed_on_the_selection(folders, tmp_path):
    brief = made_primitives(tmp_path / "brief", [line("mine", None, 0, engine="papi")], "host")
    for arguments, cause in (
        ((brief, brief, "--metric", "cpu_ns"), "For mine: its machine gave no cpu_ns"),
        ((*folders, "--operations", "rc4"), "For rc4_encrypt: no RC4"),
    ):
        message = " ".join(tlscost("compare", *arguments, status=2).stderr.split())
        assert cause in message and "--sizes" not in message
