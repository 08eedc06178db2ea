"""The options of ESP-IDF for a plan's connections. They are measured, and then shipped."""

from collections.abc import Mapping, Sequence

from tlscost.analysis.plan import duties
from tlscost.analysis.plan.outcome import Contender
from tlscost.emit import esp_idf, kconfig
from tlscost.emit.settings import Settings


def sdk_lines(
    members: Sequence[Contender],
    connections: Sequence[Settings],
    tuned: Mapping[str, bool | int],
    remarks: Sequence[str] = (),
) -> str:
    saving = {duties.SERIALIZATION: True} if any(map(duties.saves_connection, members)) else {}
    options = {name: value for name, value in tuned.items() if name not in saving}
    text = esp_idf.sdkconfig(connections[0], options, remarks, connections[1:]).text
    if saving:
        text += kconfig.fragment([], {"For saving the connection before deep sleep.": saving})
    return text
