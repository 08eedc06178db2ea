"""What `tlscost.load` returns."""

import os
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from tlscost.analysis.data import footprint
from tlscost.analysis.data.dataframes import to_frame
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.frames import build_view
from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.data.record_costs import record_fits
from tlscost.errors import InputError, TlscostWarning
from tlscost.store.folder import unfinished_remarks
from tlscost.store.manifest import read_manifest


class Results:
    """A results folder. Each frame holds every metric that was counted: filter on `metric`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = folder = Path(folder)
        manifest = read_manifest(folder)
        self.manifest: dict[str, Any] = manifest.to_fields()
        read = PrimitiveResults.read if manifest.is_of_primitives else Dataset.read
        self._contents = read(folder)
        for remark in unfinished_remarks(folder):
            warnings.warn(remark, TlscostWarning, stacklevel=3)

    def __fspath__(self) -> str:
        """So it serves wherever its folder does."""
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    @property
    def _data(self) -> Dataset:
        if not isinstance(self._contents, Dataset):
            raise InputError(f"{self.folder} holds primitives alone. Read `.primitives`.")
        return self._contents

    def _labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(**self._contents.labels)

    def _view(self, name: str) -> pd.DataFrame:
        peers = [peer for metric in self._data.metrics for peer in self._data.derived(metric)]
        return self._labelled(to_frame(build_view(name, peers)))

    @cached_property
    def handshakes(self) -> pd.DataFrame:
        """A row for each configuration, peer and metric."""
        return self._view("handshakes")

    @cached_property
    def operations(self) -> pd.DataFrame:
        """Each handshake, split into operations."""
        return self._view("operations")

    @cached_property
    def messages(self) -> pd.DataFrame:
        """Each handshake, split into messages."""
        return self._view("messages")

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The total of each repeat of each handshake."""
        return self._view("samples")

    @cached_property
    def records(self) -> pd.DataFrame:
        """The cost per record and per byte, for each cipher, direction and metric."""
        return self._labelled(to_frame(record_fits(self._data.records, *self._data.metrics)))

    @cached_property
    def footprints(self) -> pd.DataFrame:
        """Flash and static RAM, for each key exchange, level and peer of an emulated target."""
        return self._labelled(to_frame(footprint.by_key_exchange(self._data)))

    @cached_property
    def primitives(self) -> pd.DataFrame:
        """Of a folder of primitives: a row for each operation and size, with every metric."""
        if not isinstance(self._contents, PrimitiveResults):
            raise InputError(f"{self.folder} holds handshakes. `tlscost primitives` makes these.")
        return self._labelled(to_frame(self._contents.section().table))
