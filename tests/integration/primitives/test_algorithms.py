"""Algorithms outside mbedTLS: those that tlscost ships, and a user's own."""

import hashlib
import random
import re
import shlex
import subprocess

import pytest
from cryptography.hazmat.decrepit.ciphers.algorithms import IDEA
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, modes
from cryptography.hazmat.primitives.ciphers.algorithms import AES

from support import ON_C3, ROOT, rows, tlscost
from support.emulated_board import powered
from tlscost.profiler.platforms.avr.programs import bundled_algorithms
from tlscost.profiler.primitives.algorithms import shipped_algorithms
from tlscost.profiler.progress import Progress
from tlscost.tls.primitives import SHIPPED

PAGE = (ROOT / "docs/primitives.md").read_text("utf-8")
EXAMPLE = re.search(r"```c\n(.*?)```", PAGE, re.DOTALL)[1]
PLACES = [
    ON_C3,
    pytest.param(("--target", "cortex-m0"), marks=pytest.mark.slow),
    pytest.param(("--engines", "callgrind"), marks=pytest.mark.slow),
]


@pytest.fixture(scope="module")
def perform(tmp_path_factory):
    shipped = shipped_algorithms(["outside"], Progress())
    return performer(tmp_path_factory.mktemp("algorithms"), SHIPPED, shipped)


@pytest.fixture(scope="module")
def perform_avr(tmp_path_factory):
    """The AVR's code, on the host."""
    names = ["sha256", "sha512", "blake2s", "blake2b", "x25519_secret"]
    names += [f"aes{n}_ecb_{way}" for n in (128, 192, 256) for way in ("encrypt", "decrypt")]
    return performer(tmp_path_factory.mktemp("avr"), names, bundled_algorithms())


def performer(folder, names, shipped):
    """Runs operations under the sanitizers. None stands for a refusal."""
    symbols = [f"tlscost_operation_{name}" for name in names]
    (folder / "list.c").write_text(
        f'#include "algorithm.h"\nextern const tlscost_operation {", ".join(symbols)};\n'
        f"const tlscost_operation *const OPERATIONS[] = {{&{', &'.join(symbols)}, 0}};\n"
    )
    command = ["gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined"]
    command += ["-fno-sanitize-recover=all", "-I", ROOT / "harness/primitives", "list.c"]
    command += ["-I", ROOT / "harness", ROOT / "tests/c/algorithms.c", "-no-pie"]
    command += [part for each in shipped for part in (*each.flags, *each.files)]
    subprocess.run(command, cwd=folder, check=True)

    def run(name, calls):
        lines = (" ".join([name, *(f"x{field.hex()}" for field in call)]) for call in calls)
        answers = subprocess.check_output(folder / "a.out", input="\n".join(lines), text=True)
        return [None if x == "refused" else bytes.fromhex(x[1:]) for x in answers.split()]

    return run


@pytest.mark.parametrize("name", ["blake2s", "blake2b"])
def test_blake2_agrees_with_hashlib(perform, name):
    messages = [random.Random(size).randbytes(size) for size in range(300)]
    digests = perform(name, [(b"", b"", b"", message) for message in messages])
    assert digests == [hashlib.new(name, message).digest() for message in messages]


@pytest.mark.parametrize("name", ["sha256", "sha512", "blake2s", "blake2b"])
def test_the_avrs_hashes_agree_with_hashlib(perform_avr, name):
    messages = [random.Random(size).randbytes(size) for size in range(300)]
    digests = perform_avr(name, [(b"", b"", b"", message) for message in messages])
    assert digests == [hashlib.new(name, message).digest() for message in messages]


@pytest.mark.parametrize("bits", [128, 192, 256])
def test_the_avrs_aes_agrees_with_openssl(perform_avr, bits):
    draw = random.Random(bits)
    calls = [(draw.randbytes(bits // 8), b"", b"", draw.randbytes(48)) for _ in range(50)]
    for way, start in (("encrypt", Cipher.encryptor), ("decrypt", Cipher.decryptor)):
        expected = [start(Cipher(AES(c[0]), modes.ECB())).update(c[3]) for c in calls]
        assert perform_avr(f"aes{bits}_ecb_{way}", calls) == expected


def test_the_avrs_x25519_agrees_with_openssl(perform_avr):
    draw = random.Random(2)
    # The largest points are not reduced, and carry the most.
    edges = [(2**256 - n).to_bytes(32, "little") for n in (1, 2, 10)]
    pairs = [(draw.randbytes(32), point) for point in (*edges, *map(draw.randbytes, [32] * 7))]
    assert perform_avr("x25519_secret", [(a + b, b"", b"", b"") for a, b in pairs]) == [
        X25519PrivateKey.from_private_bytes(a).exchange(X25519PublicKey.from_public_bytes(b))
        for a, b in pairs
    ]


def test_idea_agrees_with_openssl(perform):
    draw = random.Random(1)
    # Words of 0 and 1 take the multiplication's special paths.
    cases = [bytes(draw.choices([0, 0, 0, 1, draw.randrange(256)], k=40)) for _ in range(200)]
    calls = [(case[:16], b"", b"", case[16:]) for case in cases]
    ciphers = [Cipher(IDEA(case[:16]), modes.ECB()) for case in cases]
    for name, start in (("idea_encrypt", Cipher.encryptor), ("idea_decrypt", Cipher.decryptor)):
        expected = [start(each).update(call[3]) for each, call in zip(ciphers, calls, strict=True)]
        assert perform(name, calls) == expected


def test_rc5_gives_rivests_first_vector_in_every_block(perform):
    cipher = bytes.fromhex("21a5dbee154b8f6d") * 3
    assert perform("rc5_encrypt", [(bytes(16), b"", b"", bytes(24))]) == [cipher]
    assert perform("rc5_decrypt", [(bytes(16), b"", b"", cipher)]) == [bytes(24)]


def counting(start, size):
    return bytes(range(start, start + size))


# Numbers 1 and 1089 of the designers' known answers: nothing at all, and whole blocks.
@pytest.mark.parametrize(
    ("name", "starts", "empty", "tag"),
    [
        (
            "ascon",
            (0, 0, 0, 0),
            "e355159f292911f794cb1432a0103a8a",
            "279bf6a6cc3f2fc9350b915c292bdb8d",
        ),
        (
            "ascon_aead128",
            (0, 16, 48, 32),
            "4f9c278211bec9316bf68f46ee8b2ec6",
            "fd191750a47f211c0a15ed28173d7caa",
        ),
    ],
)
def test_ascon_gives_known_answers_and_refuses_forgeries(perform, name, starts, empty, tag):
    calls = [tuple(map(counting, starts, (16, 16, size, size))) for size in range(33)]
    sealed = perform(f"{name}_encrypt", calls)
    assert (sealed[0].hex(), sealed[32][32:].hex()) == (empty, tag)
    genuine = [(*call[:3], text) for call, text in zip(calls, sealed, strict=True)]
    assert perform(f"{name}_decrypt", genuine) == [call[3] for call in calls]
    text = sealed[32]
    flipped = [text[:at] + bytes([text[at] ^ 1]) + text[at + 1 :] for at in range(len(text))]
    forged = [(*calls[32][:3], each) for each in (*flipped, text[:15])]
    assert perform(f"{name}_decrypt", forged) == [None] * 49


def measured(folder, *flags):
    table = rows("primitives", "--out", folder, *flags)
    assert {row["status"] for row in table} == {"ok"}
    return table


@pytest.mark.parametrize(
    "where",
    PLACES,
)
def test_every_shipped_operation_passes_its_known_answer(tmp_path, where):
    table = measured(tmp_path, "--operations", "outside", "--sizes", "24", *where)
    assert [row["operation"] for row in table] == list(SHIPPED)
    for row in table:
        assert bool(row["size_bytes"]) == bool(SHIPPED[row["operation"]].block_bytes)
        assert "known_answer" in row["checks"] and int(row["code_bytes"]) > 50


def test_the_worked_example_runs_and_is_measured_again_once_changed(tmp_path):
    (tmp_path / "xtea.c").write_text(EXAMPLE)
    command = shlex.split(re.search(r"^tlscost (primitives --algorithm .*)", PAGE, re.M)[1])
    command += ON_C3  # a library that other tests build too
    small, large = rows(*command, cwd=tmp_path)
    assert (small["operation"], small["checks"]) == ("xtea_encrypt", "known_answer")
    assert int(large["instructions"]) == pytest.approx(64 * int(small["instructions"]), rel=0.05)

    (tmp_path / "xtea.c").write_text(EXAMPLE.replace("uint32_t v[2]", "volatile uint32_t v[2]"))
    (slower,) = rows(*[word.replace("16,1024", "16") for word in command], cwd=tmp_path)
    assert int(slower["instructions"]) > int(small["instructions"])
    # The other size is of code that is gone.
    assert rows("table", tmp_path / "runs/xtea") == [slower]

    (tmp_path / "xtea.c").write_text(EXAMPLE)
    assert rows(*[word.replace("16,1024", "1024") for word in command], cwd=tmp_path) == [large]


@pytest.mark.slow
def test_the_flashable_image_runs_them(tally, tmp_path):
    (tmp_path / "xtea.c").write_text(EXAMPLE)
    flags = ("--algorithm", tmp_path / "xtea.c", "--operations", "own,outside", "--sizes", "16")
    flags += (*ON_C3, "--no-footprint")
    with powered(tmp_path / "tty", b"", tally) as board:
        port = ("--target", "esp32c3", "--port", board.port)
        refused = tlscost("primitives", "--out", tmp_path / "no", *flags[:2], *port, status=2)
        on_port = measured(tmp_path / "port", *flags, *port, "--flash")
    assert "Pass --flash" in refused.stderr
    assert [row["operation"] for row in on_port] == [*SHIPPED, "xtea_encrypt"]
    counts = [int(row["instructions"]) for row in measured(tmp_path / "qemu", *flags)]
    assert [int(row["instructions"]) for row in on_port] == pytest.approx(counts, rel=0.01)


FAULTY = """
#include <stdlib.h>
#include <string.h>
#include "algorithm.h"
#include "sum.h"
#define OPERATION(name, fault) \\
    static int name(void *state, tlscost_call *call) \\
    { call->output[0] = sum(call->input); call->output_size = 1; fault; return 0; } \\
    TLSCOST_OPERATION(name, NULL, name, NULL, .block_bytes = 1, \\
                      .known = {.input = "0102", .output = "03"})
OPERATION(crashes, __builtin_trap());
OPERATION(hangs, for (;;) {});
OPERATION(errs, return 5);
OPERATION(wrong, call->output[0]++);
OPERATION(leaks, void *volatile kept = malloc(9));
OPERATION(sound, void *volatile kept = malloc(500); free(kept));
TLSCOST_OPERATION(unchecked, NULL, sound, NULL, .block_bytes = 1);
static int seal(void *state, tlscost_call *call)
{ memcpy(call->output, call->input.bytes, call->input.size);
  call->output[call->input.size] = sum(call->input);
  call->output_size = call->input.size + 1; return 0; }
static int ignore_tag(void *state, tlscost_call *call)
{ memcpy(call->output, call->input.bytes, call->output_size = call->input.size - 1); return 0; }
TLSCOST_OPERATION(seals, NULL, seal, NULL, .block_bytes = 1, .known = {.associated = ""});
TLSCOST_OPERATION(trusts, NULL, ignore_tag, NULL, .block_bytes = 1, .undoes = "seals");
"""
SUM = """
#include "sum.h"
int sum(tlscost_data d) { int s = 0; while (d.size--) s += *d.bytes++; return s; }
"""


@pytest.mark.parametrize(
    "where",
    PLACES,
)
def test_each_fault_is_named_and_spoils_no_other_operation(tmp_path, where):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers/sum.h").write_text('#include "algorithm.h"\nint sum(tlscost_data);\n')
    (tmp_path / "faulty.c").write_text(FAULTY, "utf-8-sig", newline="\r\n")
    (tmp_path / "-sum.c").write_text(SUM)
    flags = ["--algorithm=faulty.c", "--algorithm=-sum.c", "--algorithm-include", "my headers"]
    flags += ["--sizes", "16", "--timeout", "5", "--no-footprint", *where]
    table = rows("primitives", "--out", "out", *flags, cwd=tmp_path, status=1)
    by_name = {row["operation"]: row for row in table}
    sound = by_name.pop("sound")
    assert (sound["status"], sound["heap_peak_bytes"]) == ("ok", "500")
    reasons = {
        "crashes": "crashed",
        "hangs": "--timeout",
        "errs": "returned 0x0005",
        "wrong": "wrong answer",
        "leaks": "never freed",
        "unchecked": "nothing checks it",
        **dict.fromkeys(("seals", "trusts"), "trusts has associated data, and accepts a damaged"),
    }
    assert by_name.keys() == reasons.keys()
    for name, row in by_name.items():
        assert (row["status"], row["instructions"]) == ("failed", "")
        assert re.search(reasons[name], row["reason"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("mine.c", EXAMPLE.replace("return 0;", "return 0").encode(), r"mine\.c:\d+:\d+: error"),
        ("mine.c", b"int nothing;", "defines no operation"),
        ("mine.c", EXAMPLE.replace("xtea_encrypt", "sha256").encode(), "named sha256"),
        ("mine.c", EXAMPLE.replace("xtea_encrypt", "rc5_encrypt").encode(), "named rc5_encrypt"),
        ("mine.c", EXAMPLE.replace("return 0;", "return gone();").encode(), "gone"),
        ("mine.c", EXAMPLE.encode("utf-16"), "Save it as UTF-8"),
        ("mine.h", EXAMPLE.encode(), "is no .c"),
    ],
    ids=["syntax", "empty", "mbedtls", "shipped", "undefined", "utf-16", "header"],
)
def test_a_file_that_cannot_be_used_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    flags = ("--algorithm", name, "--out", "out", *ON_C3)
    assert re.search(message, tlscost("primitives", *flags, cwd=tmp_path, status=2).stderr)
    assert not (tmp_path / "out").exists()
