import re
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ECDHE_ECDSA, by_hand, shared
from tlscost.errors import InputError
from tlscost.metrics import CEST_WEIGHTS
from tlscost.store.callgrind import Profile, format_profile, parse_profile, read_profile

HEADER = "events: Ir Dr\n"


def cest(profile, costs):
    return sum(CEST_WEIGHTS.get(e, 0) * c for e, c in zip(profile.events, costs, strict=True))


def annotate(path, *, inclusive):
    """Each function's events by callgrind_annotate, over the files that its code lies in."""
    options = ["--threshold=100", "--show-percs=no", "--auto=no"]
    options.append(f"--inclusive={'yes' if inclusive else 'no'}")
    run = subprocess.run(["callgrind_annotate", *options, path], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    functions = {}
    for line in run.stdout.partition("file:function")[2].splitlines():
        if match := re.fullmatch(r"\s*((?:[\d,.]+\s+){13})[^:]*:(.*?)(?: \[.*\])?", line):
            counts = [int(word.replace(",", "").replace(".", "0")) for word in match[1].split()]
            functions.setdefault(match[2], Counter()).update(dict(enumerate(counts)))
    return {name: [counts[i] for i in range(13)] for name, counts in functions.items()}


@pytest.mark.parametrize(
    ("name", "instructions", "estimate"),
    [
        ("client.callgrind.out.168.4.4", 1150779, 1303069),
        ("server.callgrind.out.168.4.4", 1169072, 1333402),
        ("client.callgrind.out.49195.4.4", 160847948, 169387858),
        ("server.callgrind.out.49195.4.4", 81552161, 86149881),
    ],
)
def test_files_of_the_thesis(name, instructions, estimate):
    profile = read_profile(shared("samples/callgrind") / name)
    handshake = profile.inclusive("mbedtls_ssl_handshake")
    assert (handshake[0], cest(profile, handshake)) == (instructions, estimate)


@pytest.mark.parametrize(
    "layout",
    [
        [],
        ["--dump-instr=yes", "--collect-jumps=yes"],
        ["--compress-strings=no", "--compress-pos=no"],
    ],
)
def test_fresh_dumps_agree_with_callgrind_annotate(programs, tmp_path, layout):
    path = tmp_path / "server.out"
    valgrind = ["valgrind", "-q", "--tool=callgrind", "--cache-sim=yes", "--branch-sim=yes"]
    valgrind += [*layout, f"--callgrind-out-file={path}"]
    client, server = by_hand(
        [*valgrind, programs.path("server"), ECDHE_ECDSA, 4],
        [programs.path("client"), ECDHE_ECDSA, 4],
    )
    assert (client[0], server[0]) == (0, 0)
    profile = read_profile(path)

    own = annotate(path, inclusive=False)
    assert len(own) > 300
    assert {name: costs for name, costs in profile.own.items() if any(costs)} == {
        name: costs for name, costs in own.items() if any(costs)
    }
    inclusive = annotate(path, inclusive=True)
    library = [name for name in inclusive if name.startswith("mbedtls_") and "'" not in name]
    assert "mbedtls_ssl_handshake_step" in library
    assert {name: profile.inclusive(name) for name in library} == {n: inclusive[n] for n in library}


def test_grammar():
    profile = parse_profile(
        "# callgrind format\npositions: instr line\nevent: Ir : Instructions\n"
        + HEADER
        + """
fl=(1) a.c
fn=(1) main
0x10 5 1 2
fi=(2) inlined.h
+4 * 0x10
fe=(1)
jcnd=1/2 +8 -1
* *
jfn=(3) later
jump=1 +2 +1
* *
cfi=(2)
cfn=(2) (anonymous) helper
calls=2 0x40 9
+1 -1 30 4
calls=1 0x40 9
* * 10
fn=(2)
0x40 9 40 4
cfn=(2)
calls=5 0x40 9
* * 25
totals: 57 6

part: 2
events: Ir Dr
fn=(3)
0x50 1 7
fn=(1)
0x10 5 3
totals: 10
"""
    )
    assert profile.own == {"main": [20, 2], "(anonymous) helper": [40, 4], "later": [7, 0]}
    assert profile.calls["main"]["(anonymous) helper"].count == 3
    assert profile.inclusive("main") == [60, 6]
    assert profile.inclusive("(anonymous) helper") == [40, 4]
    with pytest.raises(KeyError):
        profile.inclusive("never_ran")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "ends before"),
        (HEADER + "fn=a\n1 5\n", "ends before"),
        (HEADER + "fn=a\n1 5\ntotals: 6\n", "line 4: the functions' costs do not add up"),
        (HEADER + "fn=(4)\n", "never defined"),
        (HEADER + "1 5\n", "before any 'fn='"),
        (HEADER + "fn=a\n1 1 2 3\n", "more costs than events"),
        (HEADER + "fn=a\ncfn=b\ncalls=1 0\nfn=b\n", "not followed by its costs"),
        (HEADER + "events: Ir\n", "other events"),
        ("fn=a\n", "before the 'events:'"),
        ("<html>\n", "not a line of the callgrind format"),
    ],
)
def test_malformed_files_are_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.out").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.out.*{cause}"):
        read_profile(tmp_path / "bad.out")


names = st.from_regex(r"[a-z_][a-z_.']{0,6}", fullmatch=True)
costs = st.lists(st.integers(0, 2**50), min_size=2, max_size=2)


@st.composite
def profiles(draw):
    profile = Profile(["Ir", "Dr"])
    for name, own in draw(st.dictionaries(names, costs, min_size=1, max_size=5)).items():
        profile.own_costs(name)[:] = own
    for caller, callee, inclusive in draw(st.lists(st.tuples(names, names, costs), max_size=5)):
        call = profile.call(caller, callee)
        call.count, call.costs = call.count + 1, inclusive
    return profile


@given(profiles(), st.sampled_from(["\n", "\r\n"]))
def test_what_is_written_reads_back(profile, newline):
    assert parse_profile(format_profile(profile, "test").replace("\n", newline)) == profile


@given(profiles(), st.data())
def test_a_cut_file_is_never_read_as_a_smaller_profile(profile, data):
    text = format_profile(profile, "test")
    try:
        read = parse_profile(text[: data.draw(st.integers(0, len(text)))])
    except ValueError:
        return
    assert read == profile


fragments = ["fn=", "cfn=", "calls=", "(1)", " ", "a", "1", "0x", "-", "*", "\n", "totals:", ":"]


@given(st.lists(st.sampled_from(fragments)))
def test_noise_gives_a_consistent_profile_or_a_value_error(parts):
    try:
        profile = parse_profile(HEADER + "".join(parts))
    except ValueError:
        return
    assert profile.own.keys() == profile.calls.keys()
