"""The real command, and a real browser."""

import re

import numpy as np
import pandas as pd
from browser import chromium
from playwright.sync_api import expect
from served import press, running_app
from support import mixtures

import overtone

expect.set_options(timeout=120_000)  # the first calibration may have to compile


def test_from_files_to_predictions_through_a_bad_file_a_cancel_and_a_restart(tmp_path):
    spectra, new = mixtures(), mixtures(samples=6, seed=1)
    new.values[5] = np.cos(new.axis)
    new.table.loc[0, "sample"] = "<b>A</b>"
    lab = spectra.table[["sample", "fat"]].copy()
    lab.loc[7, "fat"] += 5
    lab.to_csv(tmp_path / "lab.csv", index=False)
    scans = [tmp_path / f"{name}.csv" for name in spectra.names]
    for path, values in zip(scans, spectra.values, strict=True):
        np.savetxt(path, np.column_stack([spectra.axis, values]), delimiter=",")
    (tmp_path / "bad.spc").write_text("not a spectrum")
    overtone.write(new, tmp_path / "today.csv")

    with chromium() as visit:
        with running_app(tmp_path) as address:
            seen = visit(f"{address}/calibrate")
            page = seen.page
            page.set_input_files("[name=reference]", tmp_path / "lab.csv")
            page.set_input_files("[name=data]", tmp_path / "bad.spc")
            press(page, "Read the files")
            expect(page.get_by_role("alert")).to_contain_text(re.compile(r"^bad\.spc"))
            expect(page.get_by_role("alert")).to_be_focused()

            page.set_input_files("[name=data]", scans)  # the lab sheet is still there
            press(page, "Remove the selected")  # which is the file that the message named
            press(page, "Read the files")
            expect(page.locator(".note")).to_have_text("lab.csv: matched 60 spectra to 60 samples.")
            expect(page.locator("#plot .trace")).to_have_count(60)

            page.get_by_label("Pass limits").fill("fat<=9")
            page.get_by_text("More settings").press("Enter")
            page.locator("[name=cv]").fill("loo")
            page.get_by_label("A chain of your own").fill("bpann(epochs=100000)")
            press(page, "Calibrate")
            expect(page.get_by_role("button", name="Cancel")).to_be_enabled()
            page.keyboard.press("Enter")  # a second time, which must not cancel
            expect(page.get_by_role("button", name="Cancel")).to_be_enabled()
            page.keyboard.press("Tab")
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_have_text("Cancelled.")

            press(page, "Calibrate")
            page.wait_for_url("**/runs/4")
            page.reload()
            expect(page.get_by_role("button", name="Cancel")).to_be_enabled()

        with running_app(tmp_path, address.rpartition(":")[2]):
            page.reload()
            expect(page.locator("main")).to_contain_text("closed before this was finished")
            seen.errors.clear()  # of requests while nothing listened
            press(page, "Back to the form", "link")
            expect(page.get_by_label("Pass limits")).to_have_value("fat<=9")
            page.locator("[name=cv]").fill("")
            page.locator("select[name=method]").select_option("pls")
            expect(page.get_by_label("A chain of your own")).to_have_value("")
            press(page, "Calibrate")
            expect(page.frame_locator("iframe").locator("#verdict")).to_contain_text("fat")

            page.get_by_text("Leave out samples (").press("Enter")
            page.get_by_role("checkbox", name="S007").press("Space")
            press(page, "Calibrate again without them")
            expect(page.locator("#command")).to_contain_text("--exclude S007")
            with page.expect_download() as download:
                press(page, "Download the model", "link")
            model = overtone.load(download.value.path())
            assert model.target().evidence.cv.samples == 59

            press(page, "Predict with this model", "link")
            page.wait_for_url(re.compile("/predict"))
            page.set_input_files("[name=data]", tmp_path / "today.csv")
            press(page, "Predict")
            rows, expected = page.locator(".predictions tbody tr"), model.predict(new)
            expect(rows).to_have_count(6)
            expect(rows.first).to_contain_text("<b>A</b>")
            expect(rows.last).to_contain_text(re.compile("No value.*Foreign", re.S))
            shown = [float(text) for text in page.locator(".value").all_inner_texts()[:5]]
            assert np.allclose(shown, expected["fat"][:5], atol=0.006)
            for row, outcome in enumerate(expected["specification"][:5]):
                expect(rows.nth(row).locator(f".badge.{outcome}")).to_be_visible()
            with page.expect_download() as download:
                press(page, "Download for Excel", "link")
            sheet = pd.read_excel(download.value.path(), engine="calamine")
            assert np.allclose(sheet["fat"], expected["fat"], equal_nan=True)
    assert not seen.errors
    assert all(request.startswith(address) for request in seen.requests)
