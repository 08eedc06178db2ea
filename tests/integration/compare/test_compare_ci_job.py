"""The manual's GitHub Actions job, with its own steps run in a scratch firmware repository.

Three steps need the network or root, and do not run here. A shallow clone of a merge replaces
the checkout; this tlscost and the machine's packages replace the two installations.
"""

import os
import re
import shlex
import subprocess

import pytest
import yaml

from support import DEADLINE_S, ROOT, TLSCOST
from tlscost.targets import TARGETS

(TEXT,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/compare.md").read_text(), re.DOTALL)
(JOB,) = yaml.safe_load(TEXT)["jobs"].values()
CHECKOUT, PACKAGES, _INSTALL, *STEPS = JOB["steps"]
# How GitHub starts a step, by its `shell`.
SHELLS = {None: "bash -e", "bash": "bash --noprofile --norc -eo pipefail"}
CLIENT = """SSL_TLS_C SSL_CLI_C SSL_PROTO_TLS1_2 KEY_EXCHANGE_ECDHE_ECDSA_ENABLED CIPHER_C MD_C
    SHA224_C SHA256_C AES_C GCM_C CTR_DRBG_C BIGNUM_C ECP_C ECDH_C ECDSA_C ECP_DP_SECP256R1_ENABLED
    ECP_NIST_OPTIM ASN1_PARSE_C ASN1_WRITE_C OID_C PK_C PK_PARSE_C X509_USE_C X509_CRT_PARSE_C"""


def git(folder, *words):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", "-C", folder, *who, "-c", "commit.gpgsign=false", *words]
    subprocess.run(command, check=True, capture_output=True)


def commit(repository, out_bytes):
    """The size is in an included file, which must be the base's own when the base is measured."""
    if out_bytes:
        header = repository / JOB["env"]["CONFIG"]
        header.parent.mkdir(exist_ok=True)
        options = "".join(f"#define MBEDTLS_{name}\n" for name in CLIENT.split())
        header.write_text(f'{options}#include "buffers.h"\n')
        size = f"#define MBEDTLS_SSL_OUT_CONTENT_LEN {out_bytes}\n"
        header.with_name("buffers.h").write_text(size)
    git(repository, "add", ".")
    git(repository, "commit", "--allow-empty", "-m", "Change the firmware")


def check_out_pull_request(folder, base_bytes, head_bytes):
    (origin := folder / "origin").mkdir()
    git(origin, "init", "-b", "main")
    commit(origin, base_bytes)
    git(origin, "switch", "-c", "change")
    commit(origin, head_bytes)
    git(origin, "switch", "main")
    git(origin, "merge", "--no-ff", "-m", "Merge", "change")
    git(folder, "clone", f"--depth={CHECKOUT['with']['fetch-depth']}", origin.as_uri(), "workspace")
    return folder / "workspace"


def run_job(folder, workspace):
    """The last step's exit status, and the job's summary."""
    temp, tools, summary = folder / "temp", folder / "bin", folder / "summary.md"
    temp.mkdir()
    tools.mkdir()
    (tools / "tlscost").write_text(f'#!/bin/sh\nexec {shlex.join(TLSCOST)} "$@"\n')
    (tools / "tlscost").chmod(0o755)
    environment = os.environ | JOB["env"] | {"PATH": f"{tools}:{os.environ['PATH']}"}
    environment |= {"PYTHONPATH": ROOT, "RUNNER_TEMP": temp, "GITHUB_STEP_SUMMARY": summary}
    shell = SHELLS[JOB.get("defaults", {}).get("run", {}).get("shell")].split()
    for step in STEPS:
        done = subprocess.run(
            [*shell, "-c", step["run"]],
            cwd={None: workspace, "${{ runner.temp }}": temp}[step.get("working-directory")],
            env=environment,
            capture_output=True,
            text=True,
            timeout=DEADLINE_S,
        )
        assert done.returncode == 0 or step is STEPS[-1], done.stderr
    return done.returncode, summary.read_text()


def test_the_job_installs_the_packages_of_its_target():
    flags = JOB["env"]["RUN"].split()
    family = TARGETS[flags[flags.index("--target") + 1]].core.family
    assert set(family.packages) <= set(PACKAGES["run"].split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("base_bytes", "head_bytes", "status", "told"),
    [
        (None, 2048, 0, r"no rise is checked.*Passed: the heap peak is within 40,000"),
        (2048, 2048, 0, r"^\*\*Passed.*for the whole configuration"),
        (2048, 8192, 3, r"^\*\*Failed: the heap peak rose by more than 2%.*in the client of"),
    ],
    ids=["no base", "within the budget", "more heap"],
)
def test_the_jobs_steps(keys, tmp_path, base_bytes, head_bytes, status, told):
    workspace = check_out_pull_request(tmp_path, base_bytes, head_bytes)
    found, summary = run_job(tmp_path, workspace)
    assert (found, bool(re.search(told, summary, re.DOTALL))) == (status, True), summary
    assert "Beware" not in summary
