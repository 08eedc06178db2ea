"""Completion, as a user installs it and as bash then asks for it."""

import os
import shlex
import subprocess

import pytest

from support import DEADLINE_S, TLSCOST, tlscost

# What bash itself does on Tab: it calls the function that `complete` names for the command.
PRESS_TAB = """
source ~/.bashrc
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
[[ $(complete -p tlscost) =~ -F\\ ([^ ]+) ]] && "${BASH_REMATCH[1]}" tlscost
printf '%s\\n' "${COMPREPLY[@]}"
"""


def test_bash_completes_once_it_is_installed(tmp_path):
    program = tmp_path / "tlscost"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(TLSCOST)} "$@"\n')
    program.chmod(0o755)
    env = os.environ | {"HOME": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}

    def bash(script, *words):
        command = ["bash", "-c", script, "bash", *words]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=DEADLINE_S)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    # With a second command, bash stays the parent, which is how the shell is told.
    bash("tlscost --install-completion && true")
    assert bash(PRESS_TAB, "tlscost", "re") == ["recommend", "report"]
    assert bash(PRESS_TAB, "tlscost", "run", "--levels", "low,h") == ["low,high"]


def offered(line):
    words = line.split(" ")
    asked = {"COMP_WORDS": f"tlscost {line}", "COMP_CWORD": str(len(words))}
    result = tlscost(env=os.environ | asked | {"_TLSCOST_COMPLETE": "complete_bash"})
    assert result.stderr == ""
    return result.stdout.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("t", "tune tree table"),
        ("--version t", "tune tree table"),
        ("recommend --max-f", "--max-flash"),
        ("table --view rec", "records record-sizes"),
        ("table --format j", "json"),
        ("table --target cortex-m", "cortex-m0 cortex-m4"),
        ("run --target cortex-m3", "cortex-m33"),
        (
            "run --levels low,normal,high,very-high,",
            "low,normal,high,very-high,own low,normal,high,very-high,all",
        ),
        ("run --suites PSK,ECDHE-ECDSA-CHA", "PSK,ECDHE-ECDSA-CHACHA20-POLY1305"),
        ("recommend --level v", "very-high"),
        ("predict --device rp20", "rp2040"),
        ("table --protocol tls1.2,", "tls1.2,tls1.3 tls1.2,dtls1.2 tls1.2,dtls1.3"),
        ("run --engines p", "papi"),
        ("primitives --operations blake2s", "blake2s"),
        ("devices rp20", "rp2040"),
        # What would be an error or a remark in a finished line must not disturb the prompt.
        ("table --peer server --peer client --view '' --metric x --by o", "operation"),
        # The shell then offers files.
        ("table --suites-file ", ""),
        ("no-such-command --x", ""),
    ],
)
def test_what_is_offered(line, expected):
    assert sorted(offered(line)) == sorted(expected.split())
