"""An accelerator saves no more of a record than its own task takes."""

import pytest

from support import rows
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.data.record_costs import record_fits
from tlscost.analysis.data.sections import rows_of
from tlscost.analysis.predict.devices.work import Counted, record_work
from tlscost.store.reference import LIBRARIES, reference_folder
from tlscost.targets import EMULATED, TARGETS


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("target", EMULATED)
def test_the_shares_are_those_of_the_reference_results(target, library):
    data = Dataset.read(reference_folder(TARGETS[target], library), lazily=True)
    per_byte = {
        row["cipher"]: row["per_byte"]
        for row in rows_of(record_fits(data.records, "instructions"))
        if (row["protocol"], row["direction"]) == ("tls1.2", "send")
    }
    ghash = per_byte["AES-128-GCM-SHA256"] - (per_byte["AES-128-CBC-SHA"] - per_byte["NULL-SHA"])
    works = {name: record_work(name, 1024, Counted.of(data.manifest)) for name in per_byte}
    mixed = {name: work[1].share for name, work in works.items() if len(work) == 2}
    assert len(mixed) >= 16
    for name, share in mixed.items():
        alone = ghash if "GCM" in name else per_byte[f"NULL-{name.rpartition('-')[2]}"]
        assert share == pytest.approx(alone / per_byte[name], abs=0.02), name


def test_an_aes_unit_saves_of_gcm_what_it_saves_of_aes_alone():
    chosen = ["--operations", "aes128_cbc_encrypt,aes128_gcm_encrypt", "--sizes", 4096]
    off, on = (
        [float(row["predicted_time_us"]) for row in rows("table", *chosen, *device)]
        for device in (["--device", "esp32", "--accelerators", units] for units in ("off", "on"))
    )
    assert off[1] - on[1] == pytest.approx(off[0] - on[0], rel=0.1)
