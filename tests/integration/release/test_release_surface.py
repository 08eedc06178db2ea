"""A program written against release 0.1.0 keeps working.

What is expected was recorded from that release: see fixtures/release/README.md. More flags, choices
and commands are allowed, and so are more columns after the release's.
"""

import csv
import io
import json
import shlex

import pytest
import typer

import tlscost as api
from support import ROOT, rows, tlscost
from tlscost.cli import make_app

RELEASE = ROOT / "tests/fixtures/release"
FLAGS = json.loads((RELEASE / "flags.json").read_text())
FRAMES = json.loads((RELEASE / "frames.json").read_text())


def transcript(name):
    """The CSV that the release printed, by command line."""
    entries = (RELEASE / name).read_text().split("$ tlscost ")[1:]
    assert entries
    return dict(entry.split("\n", 1) for entry in entries)


COLUMNS, ANSWERS = transcript("columns.txt"), transcript("answers.txt")
COLUMNS_OF_RUNS = transcript("columns-of-runs.txt")


def describe(parameter):
    """All that a caller can tell of a flag or an argument, less what is unset."""
    kind = getattr(parameter, "type_descriptor", None) or parameter.type
    described = {
        "names": parameter.opts if parameter.param_type_name == "option" else None,
        "negations": parameter.secondary_opts,
        "is_switch": getattr(parameter, "is_flag", False),
        "repeats": parameter.multiple or parameter.nargs == -1,
        "required": parameter.required,
        "default": getattr(parameter.default, "value", parameter.default),
        "choices": list(getattr(kind, "choices", None) or ()),
        "min": getattr(parameter, "min", getattr(kind, "min", None)),
        "max": getattr(parameter, "max", getattr(kind, "max", None)),
    }
    return {k: v for k, v in described.items() if v is not False and v not in (None, [])}


def parameters_of(command):
    """Flags under each of their names, and arguments under their positions."""
    described = [describe(each) for each in command.params]
    arguments = [each for each in described if "names" not in each]
    return {
        **{f"argument {number}": each for number, each in enumerate(arguments, 1)},
        **{name: each for each in described for name in each.get("names", ())},
    }


@pytest.fixture(scope="module")
def commands():
    return typer.main.get_command(make_app()).commands


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags_and_arguments(commands, command):
    today = parameters_of(commands[command])
    assert today.keys() >= FLAGS[command].keys() != set()
    for name, released in FLAGS[command].items():
        for part in ("names", "negations", "choices"):
            assert set(today[name].get(part, ())) >= set(released.get(part, ())) or (
                part == "choices" and part not in today[name]
            ), (name, part)
        assert "choices" in released or "choices" not in today[name], name
        for part in ("is_switch", "repeats", "default", "min", "max"):
            assert today[name].get(part) == released.get(part), (name, part)
    required = {name for name, each in today.items() if "required" in each}
    assert required <= {name for name, each in FLAGS[command].items() if "required" in each}


def test_the_programs_own_flags():
    assert tlscost("--version").stdout == f"tlscost {api.__version__}\n"
    for words in (["-h"], ["--help"], ["run", "-h"], ["run", "--help"]):
        assert tlscost(*words).stdout.startswith("Usage: tlscost")


def ask(line, kind, cwd=RELEASE):
    return tlscost(*shlex.split(line), "--format", kind, cwd=cwd).stdout


def parse(text):
    return list(csv.reader(io.StringIO(text)))


def assert_columns(line, released, cwd):
    """A second line holds the keys of JSON, where they differ from the columns of CSV."""
    lines = parse(released)
    columns, keys = lines[0], lines[-1]
    assert parse(ask(line, "csv", cwd))[0][: len(columns)] == columns
    assert list(json.loads(ask(line, "json", cwd))[0])[: len(keys)] == keys


@pytest.mark.parametrize("line", COLUMNS)
def test_a_command_keeps_its_columns(line):
    assert_columns(line, COLUMNS[line], RELEASE)


@pytest.mark.slow
@pytest.mark.parametrize("line", COLUMNS_OF_RUNS)
def test_a_command_that_builds_keeps_its_columns(line, tmp_path_factory):
    # One folder for all, so that the views of `tune` share a search.
    folder = tmp_path_factory.getbasetemp() / "release-columns"
    folder.mkdir(exist_ok=True)
    (folder / "times.csv").write_text("operation,size_bytes,time\nsha256,1024,1240 us\n")
    columns = parse(COLUMNS_OF_RUNS[line])[0]
    assert parse(ask(line, "csv", folder))[0][: len(columns)] == columns


def is_same(today, released):
    """The last digits of a fit depend on the machine's linear algebra."""
    try:
        return today == released or (
            "." in today
            and "." in released
            and float(today) == pytest.approx(float(released), rel=1e-9, abs=1e-9)
        )
    except ValueError:
        return False


@pytest.mark.parametrize("line", ANSWERS)
def test_a_command_keeps_its_values(line):
    released, today = parse(ANSWERS[line]), parse(ask(line, "csv"))
    assert len(today) == len(released) > 1
    assert today[0][: len(released[0])] == released[0]
    changed = [
        (number, column, old, new)
        for number, (old_row, new_row) in enumerate(zip(released, today, strict=True))
        for column, old, new in zip(released[0], old_row, new_row, strict=False)
        if not is_same(new, old)
    ]
    assert changed == []


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("compare host host --fail-above 1%", 0),
        ("no-such-command", 2),
        ("table --no-such-flag", 2),
        ("table no-such-folder", 2),
        ("table host --suites no-such-suite", 2),
        ("table host --view no-such-view", 2),
        ("run", 2),
        ("recommend host --max-heap 1kB", 3),
        ("compare tune/winner tune/candidates/start/run --fail-above 1%", 3),
    ],
)
def test_exit_statuses(line, status):
    result = tlscost(*line.split(), cwd=RELEASE, status=status)
    assert result.stderr if status else result.stdout


def test_a_failed_measurement_exits_with_1_and_an_unsupported_one_with_0(tmp_path):
    flags = ("--levels", "low", "--engines", "callgrind", "--no-records", "--suites")
    tlscost("run", "--out", tmp_path / "late", *flags, 168, "--timeout", "0.001s", status=1)
    assert {row["status"] for row in rows("table", tmp_path / "late")} == {"failed"}
    tlscost("run", "--out", tmp_path / "rc4", *flags, 5, "--library", "3.6")
    assert {row["status"] for row in rows("table", tmp_path / "rc4")} == {"unsupported"}


def test_the_exported_names():
    assert {"TlscostError", "load"} <= set(api.__all__)
    assert isinstance(api.__version__, str)
    with pytest.raises(api.TlscostError, match="does not exist"):
        api.load(RELEASE / "no-such-folder")


@pytest.mark.parametrize("folder", FRAMES)
def test_what_load_returns(folder):
    """A frame that the release refused for this kind of folder is recorded as null."""
    results = api.load(str(RELEASE / folder))
    assert len(FRAMES[folder]) == 7
    for name, released in FRAMES[folder].items():
        if released is None:
            with pytest.raises(api.TlscostError):
                getattr(results, name)
        else:
            frame, columns = getattr(results, name), released["columns"].split()
            assert (len(frame), list(frame)[: len(columns)]) == (released["rows"], columns), name


# It uses every name that the release's header has.
ALGORITHM = """
#include <string.h>
#include "algorithm.h"

typedef struct { unsigned char key; } mask;
typedef char state_fits[TLSCOST_MOST_STATE_BYTES >= 8192 ? 1 : -1];
typedef char output_fits[TLSCOST_MOST_ADDED_BYTES >= 1024 ? 1 : -1];

static int prepare(void *state, tlscost_call *call)
{
    ((mask *)state)->key = call->key.bytes[0];
    return call->key.size != 1;
}
static int apply(void *state, tlscost_call *call)
{
    const tlscost_data input = call->input;
    for (size_t i = 0; i < input.size; i++)
        call->output[i] = input.bytes[i] ^ ((mask *)state)->key;
    call->output_size = input.size;
    (void)call->nonce, (void)call->associated, (void)call->message;
    return 0;
}
static void release(void *state) { memset(state, 0, sizeof(mask)); }
static int make_key(void *state, tlscost_call *call)
{
    (void)state;
    call->output_size = 1;
    return call->random(call->generator, call->output, 1);
}
static int confirm(void *state, tlscost_call *call)
{
    return ((mask *)state)->key != call->key.bytes[0];
}

TLSCOST_OPERATION(mask_on, prepare, apply, release, .state_bytes = sizeof(mask), .block_bytes = 1,
                  .known = {.key = "0f", .nonce = NULL, .associated = NULL, .input = "0102",
                            .output = "0e0d"});
TLSCOST_OPERATION(mask_off, prepare, apply, release, .state_bytes = sizeof(mask), .block_bytes = 1,
                  .undoes = "mask_on");
TLSCOST_OPERATION(mask_any, prepare, apply, release, .state_bytes = sizeof(mask), .block_bytes = 1,
                  .make_key = make_key, .confirm = confirm);

const tlscost_step a_step = apply;
const tlscost_vector *const a_vector = &tlscost_operation_mask_on.known;
const tlscost_operation *const an_operation = &tlscost_operation_mask_on;
const tlscost_code *const its_code = &tlscost_code_mask_on;
"""


@pytest.mark.slow
def test_an_algorithm_written_for_the_release_is_measured(tmp_path):
    (tmp_path / "mask.c").write_text(ALGORITHM)
    flags = ("--algorithm", "mask.c", "--sizes", "16", "--engines", "callgrind")
    table = rows("primitives", "--out", "out", *flags, cwd=tmp_path)
    assert {row["operation"] for row in table} == {"mask_on", "mask_off", "mask_any"}
    assert {(row["status"], int(row["instructions"]) > 16) for row in table} == {("ok", True)}
