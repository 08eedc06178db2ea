"""The view of primitives with the time that a device is predicted to take for each."""

from tlscost.analysis.data.primitives import PrimitiveResults
from tlscost.analysis.data.sections import Row, Section
from tlscost.analysis.predict.devices.profile import Device
from tlscost.analysis.predict.devices.work import CountedCode, primitive_work
from tlscost.analysis.predict.time_source import require_counts
from tlscost.text.ranges import Range, range_columns

_TIME, _RATE = "predicted_time_us", "predicted_bytes_per_second"


def predicted_primitives(data: PrimitiveResults, device: Device) -> Section:
    require_counts(device, data)
    code, device = CountedCode.of(data.manifest), device.running(data.manifest.library_name)
    rows = [{**row, **device.labels, **_predicted(row, device, code)} for row in data.rows]
    times, rates = ([f"{name}_low", name, f"{name}_high"] for name in (_TIME, _RATE))
    shown = ["operation", "size_bytes", "instructions", *times, _RATE]
    return data.section_of(rows, shown, [*device.labels, *times, *rates], " ".join(device.notes))


def _predicted(row: Row, device: Device, code: CountedCode) -> Row:
    if row["instructions"] is None:
        return {}
    size = row["size_bytes"]
    time = device.seconds(row["instructions"], primitive_work(row["operation"], size, code))
    rate = Range.exactly(size) / time if size else None
    return range_columns(_TIME, time * 1e6) | range_columns(_RATE, rate)
