"""The Python API gives what the commands do, and says what they say."""

import gc
import inspect
import json
import pickle
import shlex
import subprocess
import sys
import warnings
from datetime import timedelta

import pytest
import typer

import tlscost
from support import FIXTURE, PRIMITIVES_FIXTURE, in_process
from support.made_device import CHIP, made_profile, made_results
from tlscost.analysis.data.dataframes import rows_of
from tlscost.cli import make_app
from tlscost.store.reference import reference_folder
from tlscost.targets import TARGETS

OLD, NEW = (reference_folder(TARGETS["cortex-m4"], each) for each in ("2.28", "3.6"))
pytestmark = pytest.mark.filterwarnings("ignore::tlscost.TlscostWarning")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return made_results(tmp_path_factory.mktemp("api") / "results")


@pytest.mark.parametrize("name", ["recommend", "predict", "compare"])
def test_every_spelling_of_every_flag_is_a_keyword(name):
    command = typer.main.get_command(make_app([name])).get_command(None, name)
    flags = {each for parameter in command.params for each in parameter.opts}
    flags -= {"--format", "--verbose", "-v"}
    keywords = {each.removeprefix("--").replace("-", "_") for each in flags}
    assert inspect.signature(getattr(tlscost, name)).parameters.keys() == keywords


SAME = [
    ("recommend", [], {}, ""),
    (
        "recommend",
        [],
        {"certificates": True, "forward_secrecy": True, "aead": True, "target": "cortex-m4"}
        | {"library": 3.6, "max_heap": 6e4, "client_auth": True, "optimize_for": "both", "top": 3},
        "--asymmetric-auth --pfs --aead-only --target cortex-m4 --library 3.6 --max-heap 60kB "
        "--client-auth yes --optimize-for both --top 3",
    ),
    (
        "recommend",
        [NEW],
        {"device": "stm32f411", "suites": [49195, "ECDHE-PSK"], "rtt": timedelta(milliseconds=80)}
        | {"max_time": "5s", "bytes": 2000, "level": "normal"},
        "--device stm32f411 --suites 49195,ECDHE-PSK --rtt 80ms --max-time 5s --bytes 2kB "
        "--level normal",
    ),
    (
        "predict",
        [],
        {"device": "esp32", "accelerators": False, "protocols": ("tls1.3", "dtls1.2")}
        | {"interval": timedelta(hours=1), "keep_alive": False, "usable": 80, "battery": "9Wh"},
        "--device esp32 --accelerators off --protocol tls1.3,dtls1.2 --interval 1h "
        "--keep-alive off --usable 80% --battery 9Wh",
    ),
    (
        "predict",
        [NEW],
        {"device": "stm32f411", "view": "energy", "stay_associated": True},
        "--device stm32f411 --view energy --stay-associated",
    ),
    ("predict", [], {"device": "rp2040", "view": "messages"}, "--device rp2040 --view messages"),
    (
        "compare",
        [OLD, NEW],
        {"suites": 49195, "peer": "client", "budget": {"heap": 10**6}, "level": "normal"},
        "--suites 49195 --peer client --budget heap=1000000 --level normal",
    ),
    ("compare", [FIXTURE, FIXTURE], {"fail_above": 0}, "--fail-above 0%"),
    ("compare", [PRIMITIVES_FIXTURE] * 2, {}, ""),
]


@pytest.mark.parametrize(("name", "folders", "keywords", "flags"), SAME)
def test_the_frame_is_the_commands_csv(name, folders, keywords, flags, capfd):
    frame = getattr(tlscost, name)(*folders, **keywords)
    assert capfd.readouterr() == ("", "") and gc.isenabled()
    printed = in_process.rows(name, *folders, *shlex.split(flags))
    assert list(frame.columns) == list(printed[0])

    def value(text):
        try:
            return float(text)
        except ValueError:
            return text.removeprefix("'")  # which keeps a spreadsheet from seeing a formula

    held = [[value("" if v is None else str(v)) for v in row.values()] for row in rows_of(frame)]
    assert held == [list(map(value, row.values())) for row in printed]
    json.dumps(frame.attrs)


def test_a_results_serves_as_its_folder():
    results = tlscost.load_reference("cortex-m4", 2.28)
    assert isinstance(results, tlscost.Results) and results.folder == OLD
    assert tlscost.recommend(results, top=1).equals(tlscost.recommend(str(OLD), top=1))
    assert len(tlscost.load_reference("cortex-m4", primitives=True).primitives)


def test_a_plain_answer_warns_of_nothing_and_says_what_it_rests_on():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ranked, ways = tlscost.recommend(device="esp32c3"), tlscost.predict(device="esp32c3")
    (suite,) = ranked.query("chosen == 'yes'")["suite"]
    assert ranked.attrs["summary"].startswith(f"Choice: {suite}")
    for frame in (ranked, ways):
        assert "not measured" in frame.attrs["summary"] and "checked on" in frame.attrs["summary"]
        assert "reference results" in frame.attrs["notes"][0]


def test_all_that_predict_says_beside_its_csv_reaches_python(made, tmp_path):
    profile = made_profile(tmp_path, CHIP)
    with pytest.warns(tlscost.TlscostWarning) as caught:
        frame = tlscost.predict(made, device=profile, while_computing="doze")
    said = [str(each.message) for each in caught]
    assert said == frame.attrs["warnings"] and {each.filename for each in caught} == {__file__}
    assert "--while-computing has no effect" in said[0] and "LEAVE THE RADIO OUT" in said[1]
    flags = ("--device", profile, "--while-computing", "doze", "--format", "csv")
    stderr = in_process.ask("predict", made, *flags).stderr
    assert sorted(stderr.splitlines()) == sorted(said + frame.attrs["notes"])


def test_an_unsound_choice_and_an_idle_keyword_are_warnings(made):
    said = " ".join(tlscost.recommend(made, suites=156, rtt="1s").attrs["warnings"])
    assert "--rtt has no effect" in said and "forward secrecy" in said


@pytest.mark.parametrize("form", ["c", "openssl", "sdkconfig", "zephyr"])
def test_the_settings_are_those_that_the_command_emits(form):
    printed = in_process.ask("recommend", NEW, "--emit", form).stdout
    assert tlscost.recommend(NEW, emit=form).attrs["settings"] + "\n" == printed


def test_a_missed_budget_raises_and_holds_the_frame():
    choice = {"suites": 49195, "levels": "normal", "peer": "client"}
    with pytest.raises(tlscost.BudgetError, match="Failed") as raised:
        tlscost.compare(OLD, NEW, budget="heap=1kB", **choice)
    frame = pickle.loads(pickle.dumps(raised.value)).frame
    assert set(frame.query("section == 'budget'")["met"]) == {"no"}
    assert isinstance(raised.value, tlscost.LimitError)
    with pytest.raises(tlscost.LimitError, match="--max-heap"):
        tlscost.recommend(NEW, max_heap=100)


def test_a_large_rise_without_a_budget_is_a_warning():
    with pytest.warns(tlscost.TlscostWarning, match="Large rise"):
        tlscost.compare(OLD, NEW, levels="normal", key_exchanges="ECDHE-ECDSA")


@pytest.mark.parametrize(
    ("keywords", "fix"),
    [
        ({"rtt": 80}, "Write 80ms, 80s or 80min"),
        ({"max_heap": 0.5}, "no whole number of bytes"),
        ({"max_heap": [1, 2]}, "takes one value"),
        ({"suites": []}, "is empty"),
        ({"library": ""}, "is empty"),
        ({"pfs": "no"}, "True or False"),
        ({"top": 0}, "above zero"),
        ({"optimize_for": "sensor"}, "Choose from client, server, both"),
        ({"level": "low", "levels": "high"}, "Pass one of them"),
        ({"clock": "80MHz"}, "Pass --device"),
        ({"folder": ""}, "is empty"),
        ({"folder": "no such folder"}, "no such folder"),
        ({"folder": "x" * 5000}, "Check the path"),
    ],
)
def test_bad_input_names_the_fix(keywords, fix):
    with pytest.raises(tlscost.TlscostError, match=fix):
        tlscost.recommend(**keywords)


def test_importing_the_package_loads_nothing_else():
    code = (
        "import sys, tlscost; print(*(m for m in sys.modules if m.startswith(('tlscost', 'pand'))))"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert sorted(loaded.stdout.split()) == ["tlscost", "tlscost.errors"]
    assert all(hasattr(tlscost, name) and name in dir(tlscost) for name in tlscost.__all__)
