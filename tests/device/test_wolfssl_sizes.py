"""wolfSSL's primitives and footprints, on an emulated core."""

from types import SimpleNamespace

import pytest

from support import primitives
from tlscost.errors import InputError
from tlscost.profiler.backends.wolfssl.least import least_settings
from tlscost.profiler.backends.wolfssl.library import configure_library
from tlscost.profiler.build.footprint import FootprintLinker
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.progress import Progress
from tlscost.store.conditions import RecordOptions
from tlscost.store.footprints import FootprintKey
from tlscost.targets import TARGETS
from tlscost.tls.primitives import POST_QUANTUM, known_operations, patterns_of, select
from tlscost.tls.suites import typical_suite

CORE = "cortex-m4"
REQUEST = BuildRequest("wolfssl", library_name="wolfssl")
ON_CORE = ("--library", "wolfssl", "--target", CORE, "--sizes", "48")
# A user's own ML-KEM, from before tlscost had operations of that name.
OWN_KEM = """#include "algorithm.h"
static int run(void *state, tlscost_call *call)
{ call->output[0] = 7; call->output_size = 1; return 0; }
TLSCOST_OPERATION(mlkem768_keygen, NULL, run, NULL, .known = {.output = "07"});
"""


@pytest.fixture(scope="module")
def source():
    try:
        return configure_library(REQUEST, TARGETS[CORE], Progress())
    except InputError as error:
        if "apt cannot supply" not in str(error):
            raise
        pytest.skip(str(error))


def test_post_quantum_operations_answer_to_their_usual_names():
    def chosen(text):
        return [each.name for each in select(patterns_of([text]), known_operations().values())]

    assert chosen("ML-KEM-768") == ["mlkem768_keygen", "mlkem768_encaps", "mlkem768_decaps"]
    assert chosen("ML-KEM, ml_dsa_44") == chosen("post-quantum") == list(POST_QUANTUM)
    assert POST_QUANTUM.keys().isdisjoint(chosen("default"))


def test_least_settings_keep_the_builds_own_tuning():
    measured = {"HAVE_ECC": "", "SP_INT_BITS": "256", "WC_RSA_PSS": "", "NO_PSK": ""}
    least = least_settings(measured, {"client", "ECC", "PSK"})
    assert {"HAVE_ECC", "NO_RSA", "NO_WOLFSSL_SERVER"} <= least.keys()
    assert least.keys().isdisjoint({"WC_RSA_PSS", "NO_PSK", "NO_WOLFSSL_CLIENT"})
    assert least["SP_INT_BITS"] == "256"


@pytest.mark.slow
def test_every_default_operation_gives_its_answer_or_a_reason(source, keys, tmp_path):
    found = primitives(tmp_path, "default,ascon_encrypt", *ON_CORE, "--no-footprint")
    lacking = {name for (name, _), row in found.items() if row["status"] != "ok"}
    assert lacking == {
        name
        for name, each in known_operations().items()
        if each.is_default and (each.level == "low" or each.family == "p256m")
    }
    assert all(row["checks"] or row["status"] == "unsupported" for row in found.values())
    assert {found[name, 0]["checks"] for name in POST_QUANTUM} == {"known_answer"}
    counts = [int(found[f"mlkem{size}_decaps", 0]["instructions"]) for size in (512, 768, 1024)]
    assert counts == sorted(counts)


@pytest.mark.slow
def test_a_code_size_covers_its_operation_alone(source, tmp_path):
    found = primitives(tmp_path, "mldsa44_sign,mldsa44_verify,sha256", *ON_CORE)
    size = {name: int(row["code_bytes"]) for (name, _), row in found.items()}
    assert 0 < size["sha256"] < size["mldsa44_verify"] < size["mldsa44_sign"]


@pytest.mark.slow
def test_mbedtls_names_the_library_that_has_them_and_leaves_their_names_free(programs, tmp_path):
    (tmp_path / "kem.c").write_text(OWN_KEM)
    flags = ("--engines", "callgrind", "--no-footprint", "--algorithm", tmp_path / "kem.c")
    found = primitives(tmp_path / "out", "own,mldsa44_sign", *flags)
    assert found["mlkem768_keygen", 0]["status"] == "ok"
    assert found["mldsa44_sign", 0]["status"] == "unsupported"
    assert "--library wolfssl" in found["mldsa44_sign", 0]["reason"]


@pytest.mark.slow
def test_a_hybrid_group_adds_flash(source):
    # Without its archives, which a least build has no use for.
    linker = FootprintLinker(source.reconfigured(source.settled.macros))
    cell = SimpleNamespace(suite=typical_suite("ECDHE-PSK"))
    scenario = SimpleNamespace(cell=cell, record_options=RecordOptions())
    key = FootprintKey("ECDHE-PSK", "client", "normal", "AES-128-GCM-SHA256", "tls1.3")
    classic, hybrid = (
        linker.footprint(key._replace(group=group), scenario)
        for group in ("x25519", "X25519MLKEM768")
    )
    assert (classic.reason, hybrid.reason) == ("", "")
    assert 10_000 < hybrid.flash_bytes - classic.flash_bytes < classic.flash_bytes
