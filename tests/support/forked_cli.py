"""Runs the command line in a fork of a process that has imported it, which saves most of a call."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tlscost.cli import MODULE_OF_COMMAND, main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [*MODULE_OF_COMMAND.values(), "tlscost.analysis.views.tables", "tlscost.analysis.report.page"]
)


def run_forked(arguments, timeout, cwd=None, env=None):
    with tempfile.TemporaryDirectory() as name:
        streams = [Path(name, each) for each in ("stdout", "stderr")]
        child = _FORKS.Process(
            target=_main, args=(arguments, cwd or Path.cwd(), dict(env or os.environ), streams)
        )
        child.start()
        try:
            child.join(timeout)
            if child.exitcode is None:
                raise subprocess.TimeoutExpired(arguments, timeout)
        finally:
            child.kill()
            child.join()
        texts = (stream.read_text() for stream in streams)
        return subprocess.CompletedProcess(arguments, child.exitcode, *texts)


def _main(arguments, cwd, env, streams):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    multiprocessing.set_start_method(None, force=True)
    sys.argv = ["tlscost", *arguments]
    main()
