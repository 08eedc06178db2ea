"""Facts about the machine that a manifest records."""

import os
import platform
import re
import sys
from pathlib import Path

from tlscost.errors import InputError


def require_linux() -> None:
    if sys.platform != "linux":
        raise InputError(
            "measuring needs Linux. Use a Debian or Ubuntu machine or container. "
            "The commands that read results, such as `recommend` and `table`, work here."
        )


def cpu_model() -> str:
    info = Path("/proc/cpuinfo").read_text(errors="replace")
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)$", info, re.MULTILINE))
    name: str = fields.get("model name", platform.machine())
    if "cpu family" in fields and "model" in fields:
        # Virtual machines often give only the brand.
        return f"{name} (family {fields['cpu family']}, model {fields['model']})"
    return name


def core_count() -> int:
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return len(os.sched_getaffinity(0))


def why_no_hardware_counters() -> str:
    if not any(Path("/sys/bus/event_source/devices").glob("*[cp][pm]u*")):
        return "the kernel sees no counter hardware, as in most virtual machines"
    setting = Path("/proc/sys/kernel/perf_event_paranoid")
    if os.geteuid() != 0 and setting.exists() and int(setting.read_text()) > 2:
        return "the kernel forbids them; `sudo sysctl kernel.perf_event_paranoid=2` allows them"
    return "PAPI does not know this CPU, or a container or hypervisor withholds them"
