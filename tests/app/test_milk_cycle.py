"""A lab's whole cycle on eight weeks of milk, in a real browser."""

import os
import re
from pathlib import Path

import pandas as pd
from browser import chromium
from playwright.sync_api import expect
from served import press, running_app
from support import shared

import overtone

expect.set_options(timeout=120_000)
TARGETS = ["fat", "protein", "lactose"]


def test_calibrate_release_measure_see_the_alarm_update_and_find_an_early_result(tmp_path):
    milk = pd.read_csv(shared("data/milk_robot.csv")).drop(columns=["set", "cow"]).copy()
    milk.insert(1, "date", pd.Timestamp("2026-03-02") + pd.to_timedelta(milk.index * 66, "min"))
    milk["date"] = milk["date"].dt.strftime("%Y-%m-%d %H:%M")
    by_name = milk.set_index("sample")

    def file(name, rows):
        rows.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    def look(name):
        """No page needs sideways scrolling. OVERTONE_PICTURES names a folder for screenshots."""
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") <= 768
        spills = "(cards) => cards.some((card) => card.scrollWidth > card.clientWidth + 1)"
        assert not page.locator(".card").evaluate_all(spills)
        if folder := os.environ.get("OVERTONE_PICTURES"):
            page.wait_for_timeout(500)
            page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    def release(reason):
        page.get_by_label("Your name").fill("Ana Ruiz")
        page.get_by_label("Reason").fill(reason)
        press(page, "Put it in use")
        page.wait_for_url(re.compile("/products/1"))

    def measure(name, rows):
        page.goto(f"{address}/measure")
        page.set_input_files("[name=data]", file(name, rows.drop(columns=TARGETS)))
        press(page, "Measure")
        page.wait_for_url(re.compile("batch="))

    def upload(rows):
        page.goto(f"{address}/products/1/lab-values")
        page.set_input_files("[name=reference]", file("lab.csv", rows[["sample", *TARGETS]]))
        press(page, "Save the lab values")
        expect(page.get_by_role("status").first).to_contain_text(f"Entered {3 * len(rows)} lab")

    def fat():
        return page.locator(".standing").first.locator(".badge")

    with chromium() as visit, running_app(tmp_path) as address:
        seen = visit(address)
        page = seen.page
        page.set_viewport_size({"width": 768, "height": 700})
        press(page, "Make a calibration", "link")
        page.wait_for_url("**/calibrate")
        page.set_input_files("[name=data]", file("week1.csv", milk.query("week == 1")))
        press(page, "Read the files")
        for name in TARGETS:
            page.locator(f"[name=target][value={name}]").check()
        page.locator("select[name=method]").select_option("pls")
        page.locator("[name=target_unit]").fill("%")
        page.locator("[name=spec]").fill("fat>=2.5; protein>=2.8; lactose>=4.2; solids>=10.5")
        page.get_by_text("More settings").click()
        page.locator("[name=derive]").fill("solids = fat + protein + lactose")
        press(page, "Calibrate")
        press(page, "Put it in use", "link")
        page.get_by_label("Product").fill("Raw milk")
        look("release")
        release("First calibration")
        expect(page.locator(".health")).to_contain_text("Not shown yet")

        early = milk.query("week == 3")
        measure("truck-17.csv", early[:1])
        expect(page.locator(".overall")).to_contain_text(early["sample"].iloc[0])
        look("measure")
        first = page.locator(".value").first.inner_text()
        measure("week3.csv", early[1:])
        look("measure-many")
        upload(early[::3])
        expect(fat()).to_contain_text("In control")

        late = milk.query("week == 7")
        measure("week7.csv", late)
        page.goto(f"{address}/products/1/lab-values")
        while page.locator(".entry th a").first.inner_text() not in set(late["sample"]):
            page.reload()  # the suggestions follow within a few seconds
        look("lab-values")
        for name in page.locator(".entry th a").all_inner_texts():
            for target in TARGETS:
                page.get_by_label(f"{target} of {name}", exact=True).fill(
                    str(by_name[target][name])
                )
        press(page, "Save the lab values")
        page.wait_for_url(re.compile("done="))
        expect(fat()).to_contain_text("Alarm")
        expect(page.locator("[data-chart] .trace").first).to_be_attached()
        look("alarm")
        press(page, "Home", "link")
        expect(page.locator(".product")).to_contain_text("Alarm")
        look("home")

        press(page, "Raw milk", "link")
        page.wait_for_url("**/products/1")
        press(page, "Draft an update")
        expect(page.locator(".comparison")).to_contain_text(re.compile(r"fat\. On \d+ new samples"))
        look("update")
        release("Week 7 has shifted")
        expect(page.locator(".health")).to_contain_text("Not shown yet Version 2 is in use")
        last = milk.query("week == 8")
        measure("week8.csv", last)
        expect(page.locator(".samples tbody tr").first).to_contain_text("Raw milk, version 2")

        press(page, "Results", "link")
        page.get_by_label("Product").select_option("Raw milk")
        press(page, "Search")
        expect(page.locator("[data-chart] .main-svg").first).to_be_attached()
        look("results")
        page.get_by_label("File").fill("TRUCK-17")
        press(page, "Search")
        expect(page.locator(".samples tbody tr")).to_have_count(1)
        press(page, early["sample"].iloc[0], "link")
        expect(page.locator(".certificate")).to_contain_text("in use then, retired now")
        expect(page.locator(".certificate")).to_contain_text("Raw milk, version 1")
        expect(page.locator(".certificate td b").first).to_have_text(first)
        look("certificate")
        for name in ("history", "log", "storage", "runs/1/delete"):
            page.goto(f"{address}/{name}")
            look(name.replace("/", "-"))
    assert not seen.errors
    assert all(request.startswith(address) for request in seen.requests)

    lab = overtone.lab.Lab(tmp_path / "overtone-work")
    for version, name in enumerate(["week7.csv", "week8.csv"], start=1):
        again = lab.model(version).predict(overtone.read(tmp_path / name))
        pd.testing.assert_frame_equal(lab.results(file=name)[TARGETS], again[TARGETS])
    assert len(lab.results()) == len(early) + len(late) + len(last)
