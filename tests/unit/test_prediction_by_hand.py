"""The model against sums done by hand, on the chip and the results of made_device.py."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.made_device import CHIP, DTLS, FULL, RADIO, made_results
from tlscost.analysis.data.dataset import Dataset
from tlscost.analysis.predict.connection_modes import predict
from tlscost.analysis.predict.deployment import (
    Battery,
    Deployment,
    Network,
    Payload,
    PowerSettings,
    Radio,
    Schedule,
)
from tlscost.analysis.predict.devices.profile import Device
from tlscost.analysis.predict.devices.profile_file import parse_profile
from tlscost.analysis.predict.tables import figures
from tlscost.analysis.predict.time_source import ScaledInstructions
from tlscost.analysis.predict.traffic import Sent, Transport
from tlscost.text.quantities import Capacity
from tlscost.text.ranges import Range, range_text, rounded

# A byte takes 0.1 ms on this network. The battery holds 1,000 mAh, which is 3,600,000 mAs.
NETWORK = Network(round_trip_s=Range.exactly(0.1), bits_per_s=Range.exactly(80_000))
USE = Deployment(
    network=NETWORK,
    payload=Payload(100, 10),
    schedule=Schedule(interval_s=600, keep_alive_s=200),
    battery=Battery(capacity=Capacity(3600, is_energy=False)),
    power=PowerSettings(listens_while_computing=False),
)


@pytest.fixture(scope="module")
def predicted(tmp_path_factory):
    data = Dataset.read(made_results(tmp_path_factory.mktemp("round") / "results"))

    def modes(cell=FULL, profile=CHIP + RADIO, **changes):
        cpu = ScaledInstructions(Device.of(parse_profile(profile, "chip")), data)
        prediction = predict(cpu, cell, replace(USE, **changes))
        return {mode.name: figures(mode) for mode in prediction.modes}

    return modes


def typical(row, *columns):
    return pytest.approx([row[column].typical for column in columns])


def bounds(figure):
    return pytest.approx([figure.low, figure.high])


def test_a_full_handshake(predicted):
    row = predicted()["full"]
    # CPU: 4 M of set-up, 45 M of handshake and two records of 0.5 M, at 20 ms a million: 1,000 ms.
    #             packets up           bytes up            packets down      bytes down
    # opening     2                    80                  1                 40
    # handshake   2 + 2 acknowledging  160 + 300 = 460     3 + 1             160 + 2,000 = 2,160
    # data        1 + 1                80 + 130 = 210      1 + 1             80 + 40 = 120
    # until then                       750                                   2,320
    # closing     2                    80 + 32 = 112       2                 112
    # Network: 1 + 2 + 1 round trips are 400 ms, and 3,070 bytes are 307 ms.
    assert typical(row, "cpu_ms", "network_ms", "latency_ms") == [1000, 707, 1707]
    assert typical(row, "packets", "bytes_per_connection") == [19, 862 + 2432]
    assert typical(row, "bytes_per_month") == [3294 * 6 * 24 * 30]
    # waking      0.1 s    x 30 mA  =   3    mAs
    # joining     1 s      x 120 mA = 120
    # computing   1 s      x 20 mA  =  20
    # sending     0.0862 s x 200 mA =  17.24
    # listening   0.7432 s x 100 mA =  74.32    (five round trips, and 2,432 bytes)
    # awake       2.9294 s            234.56 mAs, which at 3 V is 703.68 mJ
    assert typical(row, "awake_ms", "energy_mj", "charge_uah") == [2929.4, 703.68, 234.56 / 3.6]
    # asleep      597.0706 s x 0.01 mA = 5.970706 mAs, so 240.530706 mAs in 600 s: 400.88451 µA.
    # 1,000 mAh / 0.40088451 mA = 2,494.484 hours.
    assert typical(row, "mean_current_ua", "battery_days") == [400.88451, 2494.484 / 24]
    assert typical(row, "longest_step_ms") == [600]


def test_its_bounds(predicted):
    row = predicted(power=PowerSettings())["full"]
    # At best: 10 ms a million, the radio dozing; acknowledgements for pairs of segments alone.
    #   up    80 + (2 + 1) x 40 + 300 + 40 + 130   = 670, and 112 to close
    #   down  40 + (3 + 1) x 40 + 2,000 + 40 + 40  = 2,280
    #   123 + 0.5 x 20 + 0.0782 x 200 + 0.7392 x 100 = 222.56 mAs in 2.4174 s
    # At worst: 30 ms a million, the radio listening; 6 and 7 segments, and each acknowledged.
    #   up    80 + 13 x 40 + 300 + 80 + 130   = 1,110
    #   down  40 + 13 x 40 + 2,000 + 80 + 40  = 2,680
    #   123 + 1.5 x 100 + 0.1222 x 200 + 0.7792 x 100 = 375.36 mAs in 3.5014 s
    assert bounds(row["latency_ms"]) == [500 + 400 + 295, 1500 + 400 + 379]
    assert bounds(row["energy_mj"]) == [667.68, 1126.08]
    # With sleep, 381.335826 and 228.524986 mAs. A day has 144 reports.
    assert bounds(row["battery_days"]) == [25_000 / 381.335826, 25_000 / 228.524986]


def test_plain_tcp_and_resumption(predicted):
    modes = predicted()
    # Up 80 + 80 + 100 = 260 and down 40 + 80 + 10 = 130, in two round trips; 80 each to close.
    # 123 + 0.034 x 200 + 0.321 x 100 = 161.9 mAs
    assert typical(modes["plain"], "cpu_ms", "latency_ms", "energy_mj") == [0, 239, 485.7]
    # The client's Finished is a second flight, and its data follows without a wait.
    # Up 80 + (2 + 1) x 40 + 400 + 210 = 810 and down 40 + (1 + 1) x 40 + 150 + 120 = 390.
    # 123 + 0.12 x 20 + 0.0922 x 200 + 0.4502 x 100 = 188.86 mAs
    assert typical(modes["resumed"], "cpu_ms", "network_ms", "energy_mj") == [120, 420, 566.58]


def test_a_kept_connection(predicted):
    row = predicted()["kept"]
    # A report: 0.02 x 20 + 0.021 x 200 + 0.112 x 100 = 15.8 mAs in 0.153 s, and 330 bytes.
    assert typical(row, "latency_ms", "energy_mj") == [153, 47.4]
    # Keep-alives at 200 and 400 s, of 112 bytes each way:
    # 0.02 x 20 + 0.0112 x 200 + 0.1112 x 100 = 13.76 mAs in 0.1424 s.
    # Associated for 599.5622 s x 2 mA = 1,199.1244 mAs. In all, 1,242.4444 mAs.
    assert typical(row, "bytes_per_month") == [(330 + 2 * 224) * 4320]
    assert typical(row, "battery_days") == [25_000 / 1242.4444]
    silent = predicted(schedule=Schedule(interval_s=600, keep_alive_s=None))["kept"]
    assert typical(silent, "bytes_per_month") == [330 * 4320]


def test_datagrams(predicted):
    modes = predicted(DTLS)
    # Three flights each way and a record each, with 28 bytes of headers: 742 up and 1,152 down,
    # in four round trips. The close_notify is 60 more.
    assert typical(modes["full"], "network_ms", "bytes_per_connection") == [589.4, 1954]
    assert typical(modes["plain"], "network_ms", "bytes_per_connection") == [116.6, 166]
    unanswered = predicted(DTLS, payload=Payload(100, 0))["plain"]
    assert typical(unanswered, "network_ms", "packets") == [12.8, 1]


def test_no_record_spans_datagrams(predicted):
    # A packet of 158 bytes holds a datagram of 130, and so a record of 100. That makes ten
    # records of 10 ms each, and 1,580 bytes.
    narrow = replace(NETWORK, segment_bytes=118)
    kept = predicted(DTLS, network=narrow, payload=Payload(1000, 0))["kept"]
    assert typical(kept, "packets", "bytes_per_connection", "records_ms") == [10, 1580, 100]
    assert typical(predicted(network=narrow, payload=Payload(1000, 0))["kept"], "records_ms") == [
        10
    ]


def test_the_server_staying_associated_and_the_battery(predicted):
    row = predicted(
        network=replace(NETWORK, server_s=Range.exactly(0.5)),
        schedule=Schedule(interval_s=600, stays_associated=True),
        battery=Battery(
            capacity=Capacity(10_800, is_energy=True), usable_share=0.8, yearly_loss_share=0.876
        ),
    )["full"]
    # 20 + 17.24 + 74.32 + 0.5 x 100 = 161.56 mAs in 2.3294 s, and 597.6706 s x 2 mA associated:
    # 2.261502 mA. 3 Wh at 3 V are 1,000 mAh, and losing 876 of them in 8,760 hours is 0.1 mA.
    assert typical(row, "latency_ms", "energy_mj") == [2207, 484.68]
    assert typical(row, "battery_days") == [800 / 2.361502 / 24]


def test_a_radio_beside_the_chip_adds_to_its_current(predicted):
    alone = predicted(profile=CHIP)["full"]
    assert typical(alone, "energy_mj") == [(3 + 1.8294 * 20) * 3]
    radio = Radio(
        send_a=Range.exactly(0.28), receive_a=Range.exactly(0.03), idle_a=Range.exactly(0.001)
    )
    power = PowerSettings(radio=radio, listens_while_computing=True, join_s=Range.exactly(2))
    # It replaces a radio in the chip, too.
    for profile in (CHIP, CHIP + RADIO):
        modes = predicted(profile=profile, power=power, schedule=Schedule(keep_alive_s=None))
        # 3 + (2 + 1 + 0.7432) x 50 + 0.0862 x 300 = 216.02 mAs
        assert typical(modes["full"], "energy_mj") == [648.06]
        # 0.132 x 50 + 0.021 x 300 + 599.847 x 1.01 = 618.74547 mAs
        assert typical(modes["kept"], "battery_days") == [25_000 / 618.74547]


def test_a_long_upload_waits_for_its_window():
    # 14,600 bytes are ten segments: windows of 4, 4 and 2. Five acknowledgements come back.
    def seconds(bits_per_s):
        transport = Transport(replace(NETWORK, bits_per_s=Range.exactly(bits_per_s)))
        return transport.seconds(transport.exchange(Sent(14_600, 1), Sent())).typical

    # At a byte a microsecond a window takes 6 ms, and then waits 94 ms for its acknowledgement.
    assert seconds(8e6) == pytest.approx(0.0152 + 0.1 + 2 * 0.094)
    assert seconds(80_000) == pytest.approx(1.52 + 0.1)


@given(st.integers(0, 10**6), st.integers(0, 10**4), st.floats(0, 2), st.floats(1e3, 1e8))
def test_bounds_are_in_order_and_more_data_is_never_cheaper(predicted, size, more, rtt_s, rate):
    network = Network(
        round_trip_s=Range(rtt_s / 2, rtt_s, 2 * rtt_s), bits_per_s=Range.exactly(rate)
    )
    small, large = (predicted(network=network, payload=Payload(n, 10)) for n in (size, size + more))
    assert small
    for mode, row in small.items():
        assert all(0 <= each.low <= each.typical <= each.high for each in row.values() if each)
        for column in ("latency_ms", "energy_mj", "bytes_per_connection"):
            assert row[column].typical <= large[mode][column].typical * (1 + 1e-9)


@given(st.lists(st.floats(1e-6, 1e12), min_size=3, max_size=3, unique=True))
def test_rounding_never_narrows_a_range(values):
    exact = Range(*sorted(values))
    shown = rounded(exact)
    assert shown.low <= exact.low * (1 + 1e-11) and shown.high >= exact.high * (1 - 1e-11)
    assert shown.low <= shown.typical <= shown.high
    assert shown.typical == pytest.approx(exact.typical, rel=0.005)


def test_people_see_two_digits():
    assert range_text(Range(1195, 1707, 2279), "ms") == "1,700 ms (1,100-2,300)"
    assert range_text(Range(0.1 + 0.2, 0.456, 0.1 * 6)) == "0.46 (0.3-0.6)"
    assert range_text(Range.exactly(1234)) == "1,200"
