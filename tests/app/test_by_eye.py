"""Plots that are clicked and dragged in, and files that are added and removed."""

import numpy as np
from browser import chromium
from playwright.sync_api import expect
from support import changed, finished, mixtures

import overtone

expect.set_options(timeout=120_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def arrived(page, number):
    outcome = page.locator(f"h1 + p:has-text('No. {number},'), [role=alert]:visible")
    expect(outcome).to_be_visible()
    assert outcome.inner_text().startswith("No.")
    page.locator("body[data-drawn]").wait_for()


def centre(point):
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, *places):
    page.mouse.move(*places[0])
    page.mouse.down()
    for place in places[1:]:
        page.mouse.move(*place, steps=2)
    page.mouse.up()


def test_picks_a_crop_and_a_winner_reach_the_model(served, file, tmp_path):
    spectra = mixtures(samples=30)
    spectra = changed(spectra, water=9 - spectra.table["fat"])
    spectra.values[4] += 1
    spectra.table.loc[4, "sample"], spectra.table.loc[9, "fat"] = "A&B <4>", 30
    finished(served, "read", {"data": file(spectra, "a.csv")})
    with chromium() as visit:
        seen = visit(f"{served.base_url}/runs/1")
        arrived(page := seen.page, 1)
        x, y = centre(page.locator("#scores .point").nth(4))
        drag(page, (x - 15, y - 9), (x + 15, y - 9), (x + 15, y + 9), (x - 15, y + 9))
        page.get_by_label("Reason for A&B <4>").fill("lid open; scanned again")
        expect(page.locator("#plot .annotation")).to_have_text("A&B <4>")

        centre(area := page.locator("#plot .nsewdrag"))
        box = area.bounding_box()
        drag(page, *((box["x"] + share * box["width"], box["y"] + 60) for share in (0.1, 0.9)))
        expect(field := page.get_by_label("Keep only these ranges")).not_to_be_empty()
        kept = field.input_value()
        assert np.allclose([*map(float, kept.split(".."))], [1179, 1811], atol=3)

        page.get_by_label("A sample, by name").fill("s020")
        page.keyboard.press("Enter")
        page.keyboard.type("old")
        page.get_by_label("Leave S020 out of").select_option("water")
        for name in ("fat", "water"):
            page.locator(f"[name=target][value={name}]").check()
        page.get_by_text("More settings").press("Enter")
        page.get_by_label("Another method for some targets").fill("water:pls")
        page.get_by_text("Compare methods first").press("Enter")
        page.get_by_label("More chains to compare").fill("pls(2); pls(3)")
        page.keyboard.press("Enter")  # which compares, and does not calibrate
        arrived(page, 2)
        expect(page.locator("h1")).to_have_text("Comparison for fat")

        page.locator(".winner .main").press("Enter")
        arrived(page, 3)
        page.mouse.click(*centre(page.frame_locator("iframe").locator(".point").nth(8)))
        expect(page.get_by_label("Reason for S009")).to_be_focused()
        page.keyboard.type("typing error")
        page.get_by_label("Leave S009 out of").select_option("fat")
        press(page, "Calibrate again without them")
        arrived(page, 4)

        # Printed, the report is part of the page, and so breaks between its figures.
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        expect(page.locator("iframe")).to_be_hidden()
        expect(page.locator(".printed .point").first).to_be_visible()
    recipe = overtone.load(tmp_path / "work/0004-calibrate/fat-water.overtone").recipe
    assert set(recipe.exclude) == {
        "A&B <4>: lid open; scanned again",
        "water:S020: old",
        "fat:S009: typing error",
    }
    assert all(f"crop(keep={kept})+" in method for method in recipe.method)
    assert not seen.errors


def test_the_files_and_the_model_that_are_shown_are_those_that_are_used(served, file, tmp_path):
    finished(served, "read", {"data": file(mixtures(), "a.csv")})
    finished(served, "calibrate", spectra=1, target="fat", method="pls")
    new, lot = mixtures(samples=40, seed=1), tmp_path / "lot"
    lot.mkdir()
    for at, name in enumerate(["lot/1.csv", "lot/2.csv", "3.csv", "4.csv"]):
        file(new[10 * at : 10 * at + 10], name)
    with chromium() as visit:
        page = visit(f"{served.base_url}/validate").page
        page.set_input_files("[name=model_file]", tmp_path / "3.csv")
        expect(page.locator("[name=model] :checked")).to_have_text("The file 3.csv")
        page.locator("[name=model]").select_option(index=0)
        page.get_by_label("Spectra: choose a folder").set_input_files(lot)
        files = page.get_by_label("Spectra: the files")
        expect(files.locator("option")).to_have_count(2)
        page.set_input_files("[name=data]", tmp_path / "3.csv")
        press(page, "Validate")
        arrived(page, 3)

        page.get_by_role("link", name="Change the settings").press("Enter")
        files.select_option("lot/1.csv")
        files.press("Delete")
        page.set_input_files("[name=data]", tmp_path / "4.csv")
        press(page, "Validate")
        arrived(page, 4)
        expect(page.locator("#command")).to_contain_text("validate 0002-calibrate")
    used = tmp_path.glob("work/0004-validate/data/**/*.csv")
    assert sorted(path.name for path in used) == ["2.csv", "3.csv", "4.csv"]
