"""What holds for every command: its flags, its streams, and users' text in its output."""

import inspect
import json
import os
import re
import resource
import shutil
import subprocess
from typing import get_args

import pytest
import typer

from support import DEADLINE_S, FIXTURE, PRIMITIVES_FIXTURE, PSK, TLSCOST, tlscost
from support.in_process import ask
from tlscost.cli import MODULE_OF_COMMAND, make_app
from tlscost.errors import InputError
from tlscost.store.folder import raw_profile_path, read_measurements

EMULATED = FIXTURE.with_name("format-1-emulated")
RELEASE = FIXTURE.with_name("release")
UNRULY = "a\x1b[2J\n# b"


@pytest.mark.parametrize("name", MODULE_OF_COMMAND)
def test_no_path_or_choice_may_be_empty(name):
    command = typer.main.get_command(make_app([name])).commands[name]
    signature = inspect.signature(command.callback)
    for parameter in command.params:
        kind = get_args(signature.parameters[parameter.name].annotation)[0]
        if kind not in (bool, bool | None, list[str] | None) and parameter.metavar != "TEXT":
            flag = parameter.opts[0]
            with pytest.raises(InputError, match="is empty"):
                command.make_context(name, [flag, ""] if flag.startswith("-") else [""])


@pytest.mark.parametrize(
    "words",
    [
        ["merge", FIXTURE, "--out", ""],
        ["merge", FIXTURE, "--out="],
        ["build", "--credentials", ""],
        ["import", FIXTURE, "--out", "new", "--level", ""],
        ["table", "--suites", ""],
        ["table", "--levels", ""],
        ["table", "--protocol", ""],
    ],
    ids=lambda words: f"{words[0]} {words[-2]}"[:24],
)
def test_an_empty_value_writes_nothing(tmp_path, words):
    assert re.search("is empty|''", tlscost(*words, cwd=tmp_path, status=2).stderr)
    assert list(tmp_path.iterdir()) == []


def test_of_a_flag_given_twice_the_last_counts_with_a_note():
    twice = ask("table", FIXTURE, "--peer", "server", "--peer=client")
    assert twice.stdout == ask("table", FIXTURE, "--peer", "client").stdout
    assert "--peer takes one value, and was given 2. Only the last counts: 'client'" in twice.stderr
    assert "one value" not in ask("table", FIXTURE, "--suites", PSK, "--suites", "RSA").stderr


@pytest.mark.parametrize(
    ("words", "flag"),
    [
        (["table", FIXTURE], ["--tolerance", "5%"]),
        (["table", FIXTURE, "--view", "records"], ["--peer", "client"]),
        (["table", FIXTURE, "--view", "records"], ["--levels", "high"]),
        (["table", EMULATED, "--view", "footprint"], ["--metric", "instructions"]),
        (["crosscheck", RELEASE / "host", RELEASE / "board"], ["--library", "3.6"]),
    ],
)
def test_a_flag_without_effect_is_accepted_with_a_note(words, flag):
    plain, flagged = ask(*words), ask(*words, *flag)
    assert flagged.stdout == plain.stdout
    assert f"{flag[0]} has no effect" in flagged.stderr and "no effect" not in plain.stderr


def test_a_flag_with_an_effect_gets_no_note():
    assert "no effect" not in ask("table", FIXTURE, "--view", "groups", "--tolerance", "9%").stderr


def test_import_notes_the_flags_of_its_other_input(tmp_path):
    flags = ("--level", "low", "--real-board", "--out", tmp_path / "out")
    assert "--real-board has no effect" in tlscost("import", tmp_path, *flags, status=2).stderr
    said = tlscost("import", RELEASE / "serial.log", *flags).stderr
    assert "--level has no effect on a log" in said and "--real-board has" not in said


def test_a_reader_that_left_does_not_change_the_exit_status(tmp_path):
    slower = shutil.copytree(FIXTURE, tmp_path / "slower")
    lines = list(map(json.loads, (FIXTURE / "measurements.jsonl").read_text().splitlines()))
    for peer in (peer for line in lines for peer in line.get("peers", {}).values()):
        for span in peer["spans"]:
            span[3] = [[2 * count for count in sample] for sample in span[3]]
    (slower / "measurements.jsonl").write_text("".join(f"{json.dumps(x)}\n" for x in lines))
    reader, writer = os.pipe()
    os.close(reader)
    command = [*TLSCOST, "compare", FIXTURE, slower, "--fail-above", "0%"]
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, timeout=DEADLINE_S)
    assert done.returncode == 3 and b"Broken" not in done.stderr


def test_a_closed_stream_takes_nothing_from_the_other():
    words = ("table", FIXTURE, "--format", "json", "--tolerance", "1%")
    assert tlscost(*words, preexec_fn=lambda: os.close(2)).stdout == ask(*words).stdout
    assert tlscost(*words, preexec_fn=lambda: os.close(1)).stderr == ask(*words).stderr != ""


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def test_a_small_folder_needs_little_memory():
    options = limited(resource.RLIMIT_AS, 1_000_000 * 1024)
    assert tlscost("table", FIXTURE, **options).stdout == ask("table", FIXTURE).stdout


@pytest.mark.parametrize(
    ("size", "file"), [(100, "manifest.json"), (8000, f"callgrind.out.{PSK}"), (12000, ".jsonl")]
)
def test_a_merge_onto_a_full_disk_names_the_file_and_resumes(tmp_path, size, file):
    source, out = shutil.copytree(FIXTURE, tmp_path / "source"), tmp_path / "out"
    cell = next(cell for cell, _ in read_measurements(source) if cell.suite_id == PSK)
    profile = raw_profile_path(source, cell, "client")
    profile.parent.mkdir(parents=True)
    profile.write_bytes(bytes(10000))
    options = limited(resource.RLIMIT_FSIZE, size)
    said = tlscost("merge", source, "--out", out, status=1, **options).stderr
    assert f"error: {out}/" in said and file in said and "Free some space" in said
    ask("merge", source, "--out", out)
    assert read_measurements(out) == read_measurements(source)
    assert raw_profile_path(out, cell, "client").read_bytes() == bytes(10000)


def test_output_onto_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run(
            [*TLSCOST, "--version"], stdout=full, stderr=subprocess.PIPE, timeout=DEADLINE_S
        )
    assert done.returncode == 1 and b"standard output: No space left" in done.stderr


def with_names(folder, name, words):
    """The output, once each of these words is replaced by an input that has `name` in its own."""
    sources = {
        "host": RELEASE / "host",
        "board": RELEASE / "board",
        "device": EMULATED,
        "primitives": PRIMITIVES_FIXTURE,
    }
    paths = {kind: folder / f"{name}{kind}" for kind in (*sources, "times", "profile")}
    for kind, source in sources.items():
        shutil.copytree(source, paths[kind])
    shutil.copy(RELEASE / "times.csv", paths["times"])
    profile = ask("devices", "esp32c3").stdout.replace('"Espressif ESP32-C3"', json.dumps(name))
    paths["profile"].write_text(profile.replace('name = "esp32c3"', f"name = {json.dumps(name)}"))
    return ask(*(paths.get(word, word) for word in words)).stdout


@pytest.mark.parametrize(
    "words",
    [
        ["compare", "host", "host", "--format", "markdown"],
        ["compare", "primitives", PRIMITIVES_FIXTURE, "--format", "markdown"],
        ["crosscheck", "host", "board", "--format", "markdown"],
        ["explain", "host", "--suites", PSK, "--format", "markdown"],
        ["recommend", "host", "--level", "low", "--format", "markdown"],
        ["recommend", "device", "--device", "profile", "--format", "markdown"],
        ["predict", "device", "--device", "profile", "--levels", "low", "--format", "csv"],
        ["predict", "device", "--device", "profile", "--levels", "low", "--format", "markdown"],
        ["table", "--operations", "sha256", "--device", "profile", "--format", "markdown"],
        ["model", "times", "--format", "markdown"],
    ],
    ids=lambda words: f"{words[0]} {words[-1]}",
)
def test_control_characters_in_a_name_read_as_blanks(tmp_path, words):
    assert with_names(tmp_path, UNRULY, words) == with_names(tmp_path, "a [2J # b", words)


@pytest.mark.slow
def test_no_control_character_reaches_the_report(tmp_path):
    page = tmp_path / "page.html"
    with_names(tmp_path, UNRULY, ["report", "device", "--device", "profile", "--out", page])
    assert "a [2J" in page.read_text() and "\x1b" not in page.read_text()
