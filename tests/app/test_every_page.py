"""Every page that a link leads to: at 768 px, by keyboard, and through axe-core.

OVERTONE_PICTURES names a folder for screenshots.
"""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
from axe_playwright_python.base import AXE_SCRIPT
from browser import chromium, firefox
from bs4 import BeautifulSoup
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import changed, finished, mixtures

import overtone
from overtone.app.pages import local_app
from overtone.web.guard import Access

TARGETS = ["fat", "protein", "moisture", "lactose"]
WHO = {"who": "Ana", "reason": "First"}
FAULTY = "<input tabindex='-1' style='width: 900px'>"  # to show that each check can fail
OPEN = """() => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  window.reached = new Set();
  addEventListener("focusin", ({ target }) => {
    const marked = target.matches("[type=file]") ? target.parentElement : target;
    if (getComputedStyle(marked).outlineStyle !== "none") reached.add(target);
  });
  const kinds = "a[href], button, input, select, textarea, summary, [tabindex='0']";
  window.controls = [...document.querySelectorAll(kinds)].filter(
    (one) => one.checkVisibility() && !one.matches(":disabled, [type=radio]:not(:checked)"));
  return controls.length + 3 * document.querySelectorAll("[type=date]").length;
}"""
FAULTS = """async () => {
  const short = (one) => one.outerHTML.slice(0, 120);
  const boxes = [document.documentElement, ...document.querySelectorAll(".card, .scrolls")];
  const wide = boxes.filter((one) => one.scrollWidth > one.clientWidth + 1);
  const { violations } = await axe.run({ iframes: false, resultTypes: ["violations"] });
  return [
    ...wide.map((one) => `too wide: ${short(one)}`),
    ...controls.filter((one) => !reached.has(one)).map((one) => `no Tab: ${short(one)}`),
    ...violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 120)}`),
  ];
}"""


def milk(samples, seed):
    spectra = mixtures(samples, points=30, seed=seed)
    fat, days = spectra.table["fat"], pd.date_range("2026-01-01", periods=samples).astype(str)
    others = {"protein": 2 + fat / 3, "moisture": 90 - fat, "lactose": 4 + fat / 9}
    return changed(spectra, **others, date=days, sample=f"Tanker-{seed}-" + spectra.table["sample"])


def fill_the_lab(client, file):
    """A product of four constituents, with results of each mark, lab values and an alarm."""
    old, new = milk(30, 0), milk(14, 1)
    new.values[3] = np.cos(new.axis)
    new.table.loc[7:, "fat"] += 1
    data, model = {"data": file(new, "new.csv")}, f"0002-calibrate/{'-'.join(TARGETS)}.overtone"
    sheet = ("lab.csv", new.table[["sample", *TARGETS]].to_csv(index=False))
    recipe = {"target": TARGETS, "method": "ridge", "target_unit": "%", "cv": 3}
    finished(client, "read", {"data": file(old, "old.csv")})
    finished(client, "calibrate", spectra=1, spec="fat>=5; protein>=4; moisture<=86", **recipe)
    client.post("/versions/1/use", data=WHO | {"product": "Raw milk"}).raise_for_status()
    client.post("/measure", data={"product": 1}, files=data).raise_for_status()
    client.post("/products/1/lab-values", data=WHO, files={"reference": sheet}).raise_for_status()
    finished(client, "compare", spectra=1, target="fat", method="ridge")
    finished(client, "predict", data, model=model)
    finished(client, "read", {"data": ("bad.spc", "")})
    finished(client, "specify", model=model, spec="fat>=4")


def pages_of(client):
    """One address of each kind, found by following links."""
    found, waiting = {}, ["/measure?batch=1", "/results?product=Raw+milk", "/", "/nothing"]
    while waiting:
        address = waiting.pop(0)
        kind = re.sub(r"\?.*|(?<=results/)\d+|(?<=/)\d+(?=/delete)", "", address)
        if kind in found or "/files/" in address:
            continue
        answer = client.get(address, headers={"accept": "text/html"}, follow_redirects=True)
        assert answer.status_code == (404 if address == "/nothing" else 200), address
        if "text/html" in answer.headers["content-type"]:
            found[kind] = address
            links = BeautifulSoup(answer.text, "html.parser").select("a[href^='/']")
            waiting += [link["href"] for link in links]
    return list(found.values())


def faults_of(page):
    tabs = sum(frame.evaluate(OPEN) + 1 for frame in page.frames)
    page.keyboard.press("+".join(["Tab"] * tabs))
    return [fault for frame in page.frames for fault in frame.evaluate(FAULTS)]


def test_every_page_fits_works_by_keyboard_and_passes_axe(served, file, tmp_path):
    fill_the_lab(served, file)
    addresses, faults = pages_of(served), {}
    paths = [address.partition("?")[0] for address in addresses]
    no_pages = re.compile(r"\.|/status$|/files/|/latest$")
    for route in local_app(tmp_path / "other", Access()).routes:
        if "GET" in getattr(route, "methods", ()) and not no_pages.search(route.path):
            assert any(map(route.path_regex.match, paths)), f"No link leads to {route.path}."

    with chromium() as visit:
        page = visit(f"{served.base_url}/log").page
        page.set_viewport_size({"width": 768, "height": 900})
        page.add_init_script(AXE_SCRIPT)
        page.reload()
        page.locator("h1").evaluate("(h1, html) => h1.outerHTML += html", FAULTY)
        assert {one.partition(":")[0] for one in faults_of(page)} == {"too wide", "no Tab", "label"}
        for address in addresses:
            page.goto(f"{served.base_url}{address}")
            for plot in page.locator("[data-plot], [data-chart]").all():
                plot.locator(".main-svg").first.wait_for()
            if found := faults_of(page):
                faults[address] = found
            if folder := os.environ.get("OVERTONE_PICTURES"):
                name = re.sub(r"\W", "-", address)
                page.screenshot(path=Path(folder, f"page{name}.png"), full_page=True)
    assert faults == {}


def test_the_main_path_in_firefox(served, file, tmp_path):
    file(milk(30, 0), "old.csv")
    file(new := milk(1, 1), "new.csv")
    with firefox() as browser:

        def field(selector, by="css selector"):
            return WebDriverWait(browser, 60, 0.1).until(
                lambda _: browser.find_element(by, selector)
            )

        def press(text):
            path = f"//*[self::a or self::button][normalize-space()='{text}']"
            field(path, "xpath").send_keys(Keys.ENTER)

        browser.get(f"{served.base_url}/calibrate")
        field("[name=data]").send_keys(str(tmp_path / "old.csv"))
        press("Read the files")
        field("body[data-drawn] #plot .trace")
        field("[name=target][value=fat]").send_keys(Keys.SPACE)
        field("select[name=method] [value=pls]").click()
        field(".picking summary").send_keys(Keys.ENTER)
        field("[list=names]").send_keys("Tanker-0-S004", Keys.ENTER)
        browser.switch_to.active_element.send_keys("spilled")
        field("[name=spec]").send_keys("fat<=99", Keys.ENTER)
        browser.switch_to.frame(field("iframe"))
        assert "fat" in field("body[data-drawn] #verdict").text
        browser.switch_to.default_content()
        assert "Tanker-0-S004: spilled" in field("#command").text

        press("Put it in use")
        for name, text in ({"product": "Raw milk"} | WHO).items():
            field(f"input[name={name}]").send_keys(text)
        press("Put it in use")
        field(".health ~ form .main").send_keys(Keys.ENTER)
        field("[action='/measure'] [name=data]").send_keys(str(tmp_path / "new.csv"))
        field("[action='/measure'] .main").send_keys(Keys.ENTER)
        assert "Tanker-1-S000" in field(".overall").text
        shown = float(field(".value").text)
    model = overtone.load(tmp_path / "work/0002-calibrate/fat.overtone")
    assert abs(shown - model.predict(new)["fat"][0]) < 0.006
