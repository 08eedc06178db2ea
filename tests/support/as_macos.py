"""Runs the command line as on a Mac, as far as Linux can: `python as_macos.py ARGUMENTS`."""

import os
import platform
import sys
import sysconfig

# These would load a Mac's own libraries, or its data.
import serial.tools.list_ports  # noqa: F401

import urllib.request  # noqa: F401  # isort: skip

sysconfig.get_config_vars()


def _refuse_what_is_linuxs(event, arguments):
    if event in ("open", "os.listdir", "os.scandir"):
        if str(arguments[0]).startswith(("/proc/", "/sys/", "/etc/os-release")):
            raise FileNotFoundError(2, "No such file or directory", arguments[0])
    elif event == "subprocess.Popen" and str(arguments[0]).endswith("setpriv"):
        raise AssertionError("a Mac has no prctl")


if __name__ == "__main__":
    sys.platform, platform.system = "darwin", lambda: "Darwin"
    for name in dir(os):
        if name.startswith(("sched_", "pidfd_", "memfd_", "pipe2", "fdatasync", "posix_fa")):
            delattr(os, name)
    sys.addaudithook(_refuse_what_is_linuxs)
    from tlscost.cli import main

    main()
