"""A library's source: from apt, or else upstream's release, checked against a pinned hash."""

import hashlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

from tlscost.profiler.build import apt
from tlscost.profiler.progress import Progress
from tlscost.text.formatting import printable

MIRROR_VARIABLE = "TLSCOST_RELEASE_MIRROR"
LIMIT_BYTES = 64 * 2**20
DEADLINE_S = 600
SILENCE_S = 30


@dataclass(frozen=True)
class Tarball:
    url: str
    sha256: str  # from a packager's recipe, which its user cites

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


def try_source(
    title: str,
    series: str,
    upstream: Tarball | None,
    folder: Path,
    progress: Progress,
    *,
    pinned: bool = False,
) -> str | None:
    """Puts a tarball of the series in `folder`, or else says why not.

    If `pinned`, apt's must be the same file as upstream's.
    """
    progress.note(f"Downloading the source of {title} {series} with apt.")
    sha256 = upstream.sha256 if upstream and pinned else ""
    cause = apt.try_download(title.lower(), series, folder, sha256)
    if cause is None or upstream is None:
        return cause
    if not _release_url(upstream):
        return cause
    failure = try_release(upstream, folder, progress, "apt cannot supply it. ")
    return failure and f"{cause}; {failure}"


def try_release(
    upstream: Tarball, folder: Path, progress: Progress, after_apt: str = ""
) -> str | None:
    """Puts upstream's tarball in `folder`, or else says why not."""
    url = _release_url(upstream)
    if not url:
        return f"{apt.MIRROR_VARIABLE} is set, so tlscost calls no other host unasked"
    progress.note(f"{after_apt}Downloading upstream's {upstream.name}.")
    if failure := _try_url(url, upstream.sha256, folder / upstream.name):
        return f"{printable(url)} failed{' too' if after_apt else ''}: {printable(failure)}"
    return None


def _release_url(upstream: Tarball) -> str:
    if mirror := os.environ.get(MIRROR_VARIABLE, "").strip():
        return f"{mirror.rstrip('/')}/{upstream.name}"
    # Who names a mirror of apt does not expect tlscost to call another host.
    return "" if os.environ.get(apt.MIRROR_VARIABLE, "").strip() else upstream.url


def _try_url(url: str, sha256: str, file: Path) -> str | None:
    """Nothing is written before its hash has matched."""
    # They take a while to import, and most runs do without them.
    from http.client import HTTPException
    from urllib.request import urlopen

    content, end = bytearray(), time.monotonic() + DEADLINE_S
    try:
        with urlopen(url, timeout=SILENCE_S) as response:
            while piece := response.read1(2**16):
                content += piece
                if len(content) > LIMIT_BYTES:
                    return f"it is larger than {LIMIT_BYTES // 2**20} MiB"
                if time.monotonic() > end:
                    return f"it took over {DEADLINE_S} s"
    except (OSError, ValueError, HTTPException) as error:
        return str(getattr(error, "reason", error))
    if (found := hashlib.sha256(content).hexdigest()) != sha256:
        return f"its SHA-256 is {found}, and not the release's {sha256}"
    file.write_bytes(content)
    return None
