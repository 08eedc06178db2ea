"""The report, in a real browser."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from selenium.webdriver.common.by import By

from support import FIXTURE, HOSTILE, PRIMITIVES_FIXTURE, REFERENCE, made_up_results, rows, tlscost
from support.browsing import attempt, find, requests
from support.made_device import CHIP, made_profile, made_results
from support.mixed_results import CELLS, mixed_results, one
from tlscost.analysis.report.page import ranking

CHAPTERS = ["components", "suites", "growth", "operations", "records", "break-even", "memory"]


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    page = tmp_path_factory.mktemp("report") / "my report.html"
    tlscost(
        "report", "--library", "2.28", "--out", page, "--levels", "normal,high", "--bytes", "64"
    )
    return page


def visible_column(browser, name):
    return browser.execute_script(
        """const table = document.getElementById("cell-table");
        const heads = [...table.rows[0].cells];
        const index = heads.findIndex((c) => c.textContent.startsWith(arguments[0]));
        const shown = [...table.tBodies[0].rows].filter((row) => row.offsetHeight > 0);
        return shown.map((row) => row.cells[index].textContent);""",
        name,
    )


def sort_by(browser, name):
    browser.find_element(
        By.XPATH, f"//table[@id='cell-table']//button[starts-with(., '{name}')]"
    ).click()


def report_of(folder, tmp_path, *flags):
    tlscost("report", folder, "--out", tmp_path / "page.html", *flags)
    return tmp_path / "page.html"


def test_the_watch_sees_errors_and_requests(browser, tmp_path):
    for body in ("<script>missing()</script>", '<img src="absent.png">'):
        (tmp_path / "bad.html").write_text(body)
        with pytest.raises(AssertionError):
            attempt(browser, tmp_path / "bad.html")


def test_the_answer_comes_first_and_every_chapter_has_a_chart(browser, full):
    attempt(browser, full)
    (best,) = [row for row in rows("recommend", REFERENCE) if row["chosen"] == "yes"]
    (headline,) = find(browser, "main > section:first-child .headline")
    assert headline.text.startswith(best["suite"]) and best["sound"] == "yes"
    assert "--bytes 64" in find(browser, ".choice .caption")[0].text
    assert headline.location["y"] < 400
    for anchor in CHAPTERS:
        charts = [chart for chart in find(browser, f"#{anchor} figure") if chart.is_displayed()]
        assert charts
        assert all(chart.size["height"] > 150 for chart in charts)
        assert all(
            "cycles" in chart.text or "bytes" in chart.text or "level" in chart.text
            for chart in charts
        )
    ids = browser.execute_script("return [...document.querySelectorAll('[id]')].map((e) => e.id)")
    assert len(ids) == len(set(ids))
    assert all(link.get_dom_attribute("href")[1:] in ids for link in find(browser, "a"))
    assert str(REFERENCE) not in full.read_text()


def test_the_settings_are_those_that_recommend_emits(browser, full):
    attempt(browser, full)
    shown = [each.get_property("textContent").strip() for each in find(browser, "#answer pre")]
    flags = ["--library", "2.28", "--bytes", "64", "--emit"]
    forms = ("c", "openssl", "sdkconfig", "zephyr")
    assert shown == [tlscost("recommend", *flags, form).stdout.strip() for form in forms]


def test_rankings_mark_what_is_not_sound(browser, full):
    attempt(browser, full)
    kinds = {
        row.text.startswith("Sound"): bool(find(row, ".warning"))
        for row in find(browser, ".grid tbody tr")
    }
    assert kinds == {True: False, False: True}
    ciphers = [each.text for each in find(browser, "#records figure tbody th")]
    assert "NULL-SHA256\nnot sound: no encryption" in ciphers
    assert "AES-128-GCM-SHA256" in ciphers
    leaves = [each.text for each in find(browser, ".tree[data-level=normal] .leaf")]
    assert {("DHE" in leaf, "not sound" in leaf) for leaf in leaves} == {
        (True, False),
        (False, True),
    }


def test_bars_are_to_scale_and_leave_room_for_their_numbers(browser, full):
    attempt(browser, full)
    means = rows("table", REFERENCE, "--by", "key-exchange", "--levels", "normal")
    totals = sorted(float(row["total"]) for row in means)
    bars = find(browser, "#components [data-level=normal] td svg")
    widths = sorted(bar.rect["width"] for bar in bars)
    assert widths == pytest.approx([widths[-1] * each / totals[-1] for each in totals], abs=1.5)
    lines = "[...document.querySelectorAll('.bars td div')].filter((e) => e.offsetWidth)"
    spare = browser.execute_script(f"return {lines}.map((e) => e.clientWidth - e.scrollWidth)")
    assert min(spare) == 0


@pytest.mark.slow
def test_a_device_s_page_opens_on_the_crosscheck(browser, tmp_path):
    page = tmp_path / "device.html"
    chosen = ["--library", "2.28", "--levels", "normal"]
    tlscost("report", *chosen, "--max-flash", "60kB", "--pfs", "--out", page)
    attempt(browser, page)
    assert find(browser, "main > section")[1].get_dom_attribute("id") == "crosscheck"
    leaves = [row for row in rows("crosscheck", *chosen) if row["section"] == "leaf"]
    shown = find(browser, "#crosscheck details[open] tbody tr")
    assert len(shown) == len(leaves) > 0
    assert leaves[0]["device_order"] in shown[0].text
    for anchor, unit in (
        ("crosscheck", "instructions (esp32c3, emulated)"),
        ("footprint", "flash"),
    ):
        assert unit in find(browser, f"#{anchor} figure")[0].text
    assert not find(browser, "#engines")
    header = find(browser, "header p")[0].text
    assert "Emulated by QEMU" in header and "Instructions are not time" in header
    assert str(REFERENCE.parent) not in page.read_text()


@pytest.mark.slow
def test_sorting_and_filtering(browser, full):
    attempt(browser, full)
    levels = ("--levels", "normal,high")
    totals = sorted(int(row["total"]) for row in rows("table", REFERENCE, *levels))
    for expected in (totals, totals[::-1]):
        sort_by(browser, "Total")
        assert visible_column(browser, "Total") == [f"{total:,}" for total in expected]
    sort_by(browser, "Level")
    assert list(dict.fromkeys(visible_column(browser, "Level"))) == ["normal", "high"]
    (box,) = find(browser, "#filter")
    box.send_keys("ecdhe-ecdsa GCM_SHA384 high client")
    assert sorted(visible_column(browser, "Suite")) == [
        "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
        "TLS_ECDHE_ECDSA_WITH_CAMELLIA_256_GCM_SHA384",
    ]
    box.send_keys(" sound")
    assert visible_column(browser, "Suite") == ["TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"]
    assert find(browser, "#count")[0].text == f"1 of {len(totals)} rows."
    assert (browser.get_log("browser"), requests(browser)) == ([], [])


def test_the_level_buttons_switch_charts_and_trees(browser, full):
    def shown():
        parts = find(browser, "[data-level]")
        return {part.get_attribute("data-level") for part in parts if part.is_displayed()}

    attempt(browser, full)
    assert shown() == {"normal"}
    find(browser, "#components button[value=high]")[0].click()
    assert shown() == {"high"}
    assert "1. ECDHE-RSA" in find(browser, ".tree[data-level=high]")[0].text


@pytest.mark.slow
def test_variants_stand_side_by_side_and_charts_keep_to_one(browser, tmp_path):
    def charts(anchor):
        return " ".join(c.text for c in find(browser, f"#{anchor} figure") if c.is_displayed())

    cells = [c for c in CELLS if c.level == "normal" and c.group and c.protocol != "dtls1.2"]
    attempt(
        browser, report_of(mixed_results(tmp_path / "in", cells), tmp_path, "--asymmetric-auth")
    )
    assert find(browser, ".headline")[0].text.endswith("in TLS 1.3")
    for text in ("TLS 1.2, resumed by ticket", "TLS 1.3, x25519", "123 k", "191 k", "round trips"):
        assert text in charts("variants")
    assert ("143 k" in charts("components"), "123 k" in charts("components")) == (True, False)
    find(browser, "#components button[value='tls1.2']")[0].click()
    assert ("141 k" in charts("components"), "143 k" in charts("components")) == (True, False)
    find(browser, "#trees button[value='TLS 1.3, resumed by ticket']")[0].click()
    (tree,) = [each for each in find(browser, ".tree") if each.is_displayed()]
    assert "1. ECDHE-ECDSA 43 k" in tree.text
    find(browser, "#filter")[0].send_keys("tls1.3 x25519 client")
    assert visible_column(browser, "Total") == ["123,000"]


@pytest.mark.slow
def test_a_page_of_a_client_against_a_server(browser, tmp_path):
    cells = [one("tls1.3", level="own", group="x25519")]
    scales = {"callgrind": lambda _: 1, "papi": lambda _: 2}
    folder = mixed_results(tmp_path / "in", cells, scales, ["client"], server=HOSTILE)
    attempt(browser, report_of(folder, tmp_path))
    assert f"Against the server at {HOSTILE}" in find(browser, "header p")[0].text
    assert "TLS 1.3, with x25519" in find(browser, "#components figure")[0].text
    assert visible_column(browser, "Waiting") == ["7,000,000"]


def test_a_label_stays_text(browser, tmp_path):
    folder = made_up_results(
        tmp_path / "in", {("callgrind", "PSK", "normal"): {"client": {"prf": 9}}}, HOSTILE
    )
    line = json.loads((folder / "measurements.jsonl").read_text())
    failed = {**line, "cell": {**line["cell"], "suite_id": 168}, "status": "failed", "peers": {}}
    with (folder / "measurements.jsonl").open("a") as file:
        file.write(json.dumps({**failed, "reason": HOSTILE}) + "\n")
    attempt(browser, report_of(folder, tmp_path, "--title", HOSTILE))
    assert len(find(browser, "script")) == 1
    assert browser.title == find(browser, "h1")[0].text == HOSTILE
    assert HOSTILE in find(browser, "header p")[0].text
    assert HOSTILE in find(browser, "#components figure")[0].text
    assert HOSTILE in visible_column(browser, "Reason")


@pytest.mark.slow
def test_one_level_with_both_engines(browser, sweep, tmp_path):
    attempt(
        browser, report_of(sweep, tmp_path, "--metric", "cpu_ns", "--charts", tmp_path / "charts")
    )
    assert "too small to ship" in find(browser, ".opening .warning")[0].text
    assert [gap.text for gap in find(browser, ".gap")] == [
        "Not shown: one level was measured, and growth needs two.",
        "Not shown: it needs a device's results. Pass them with --crosscheck.",
    ]
    assert "CPU time (PAPI)" in find(browser, "#engines figure")[0].text
    drawings = list((tmp_path / "charts").glob("*.svg"))
    assert len(drawings) == len(find(browser, "figure")) + 1  # record-sizes, a table on the page
    for drawing in drawings:
        assert "Measured" in "".join(ElementTree.parse(drawing).getroot().itertext())
        assert drawing.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_imported_results_say_what_they_lack(browser, tmp_path):
    attempt(browser, report_of(FIXTURE.with_name("format-1-imported"), tmp_path))
    assert find(browser, "#components figure")
    for anchor in ("records", "break-even", "memory", "engines"):
        assert "imported" in find(browser, f"#{anchor} .gap")[0].text.lower()


def test_the_page_says_what_was_left_out_and_keeps_low_out_of_the_answer(browser, tmp_path):
    server = {"server": {"prf": 9}}
    cells = [("callgrind", "ECDHE-RSA", "low"), ("callgrind", "ECDHE-RSA", "normal")]
    folder = made_up_results(
        tmp_path / "in", dict.fromkeys([*cells, ("papi", "PSK", "low")], server)
    )
    attempt(browser, report_of(folder, tmp_path, "--levels", "low,normal"))
    text = find(browser, "#answer")[0].text
    assert "this run holds no configuration with its client" in text
    assert "1 of 3 configurations have no cest yet" in text
    assert ("at level normal" in text, "at level low" in text) == (True, False)


def test_an_unmet_need_is_in_the_page_and_exits_3(tmp_path):
    flags = ["--out", tmp_path / "page.html", "--suites", "168", "--max-heap", "1k"]
    assert "--max-heap" in tlscost("report", FIXTURE, *flags, status=3).stderr
    assert "In the way: --max-heap 1000" in (tmp_path / "page.html").read_text()


def test_cheap_primitives_that_are_not_sound_are_marked():
    names = ["md5", "hmac_sha1", "aes128_ecb_encrypt", "sha256", "aes128_gcm_encrypt"]
    measured = [
        {"operation": name, "size_bytes": 64, "cest_per_byte": cost}
        for cost, name in enumerate(names, 1)
    ]
    flaws = ranking(measured, "cest").table["not_sound"]
    assert flaws == ["broken", "deprecated", "no integrity", None, None]


def test_no_other_file_is_overwritten(tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "in")
    for out in (folder / "measurements.jsonl", folder, folder / "manifest.json/page.html"):
        assert "error:" in tlscost("report", folder, "--out", out, status=2).stderr
    assert rows("table", folder) == rows("table", FIXTURE)


@pytest.mark.slow
def test_a_devices_predictions_are_charted_as_such(browser, tmp_path):
    profile = made_profile(tmp_path, CHIP)
    flags = ["--device", profile, "--protocol", "tls1.2", "--pfs", "--rtt", "100ms"]
    flags += ["--rate", "10kB/s", "--bytes", "100", "--reply-bytes", "10", "--max-time", "3s"]
    attempt(browser, report_of(made_results(tmp_path / "round"), tmp_path, *flags))
    assert find(browser, ".tiles dd")[0].text.startswith("1.7 s\npredicted, 1.1-2.3")
    assert "--device chip.toml " in find(browser, ".choice .caption")[0].text
    charts = [figure.text for figure in find(browser, "#predicted figure")]
    assert len(charts) == 2
    for chart in charts:
        assert "1,700 (1,100-2,300)" in chart and "by chip.toml, not measured" in chart
    assert "battery life (no radio) days" in charts[1]
    assert "LEAVE THE RADIO OUT" in find(browser, "#predicted .warning")[0].text


def test_predictions_open_on_the_resumed_choice_and_mark_what_is_not_sound(browser, tmp_path):
    flags = ["--device", "esp32c3", "--levels", "normal", "--protocol", "tls1.2"]
    flags += ["--resume", "ticket", "--key-exchanges", "PSK,ECDHE-ECDSA"]
    tlscost("report", *flags, "--out", tmp_path / "page.html")
    attempt(browser, tmp_path / "page.html")
    latency, modes = (each for each in find(browser, "#predicted figure") if each.is_displayed())
    sound, unsound = (each.text for each in find(latency, "tbody th"))
    assert "ECDHE_ECDSA" in sound and "not sound" not in sound
    assert unsound.endswith("not sound: no forward secrecy")
    assert sound in modes.text


@pytest.mark.slow
def test_primitives_are_charted_against_size(browser, tmp_path):
    page, charts = tmp_path / "primitives.html", tmp_path / "charts"
    flags = ("--operations", "sha256,rc5", "--title", HOSTILE, "--charts", charts)
    tlscost("report", PRIMITIVES_FIXTURE, "--out", page, *flags)
    attempt(browser, page)
    assert find(browser, "h1")[0].text == HOSTILE
    assert "Instructions are not time" in find(browser, "header p")[0].text
    hashes, outside = (figure.text for figure in find(browser, "#sizes figure"))
    assert "sha256" in hashes and "instructions per byte" in hashes and "4,096" in hashes
    assert "rc5_decrypt" in outside
    assert "rc5_setkey" in find(browser, "#fixed figure")[0].text
    assert find(browser, "#sizes tbody td")[0].text == "rc5_encrypt"
    find(browser, "#filter")[0].send_keys("sha256")
    assert visible_column(browser, "Size") == ["16", "256", "4,096"]
    assert (charts / "sizes-hashes.png").read_bytes().startswith(b"\x89PNG")
