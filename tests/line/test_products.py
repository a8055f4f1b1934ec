"""A folder of models: finding each sample's product, in Python, the command, watch and endpoint."""

import io
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings, strategies as st
from support import watching_until

import overtone
from overtone import OvertoneError, Spectra
from overtone.line.endpoint import line_app
from overtone.notes import collected_notes
from overtone.web.guard import Access

NEAR, WIDE = np.linspace(1100, 1890, 40), np.linspace(900, 2480, 80)
# Each product's axis, the places of its bands, and its targets.
KINDS = {
    "wheat": (NEAR, (1300, 1420, 1700), ["protein"]),
    "Rye flour": (NEAR, (1302, 1422, 1702), ["protein", "fat"]),
    "meat": (NEAR, (1200, 1500, 1800), ["fat"]),
    "oil": (WIDE, (1000, 1750, 2300), ["product"]),
}


def drawn(kind, count, seed=1, breadth=1.0):
    (axis, places, _), random = KINDS[kind], np.random.default_rng(seed)
    amounts = random.normal(1, 0.1 * breadth, (count, 3))
    values = amounts @ np.exp(-(((axis - np.array(places)[:, None]) / 90) ** 2))
    values += random.normal(0.3, 0.003 * breadth, values.shape)
    table = {"sample": [f"{kind}{row}" for row in range(count)]}
    if seed % 10 == 0:  # to calibrate on
        table |= {"protein": 10 * amounts[:, 0], "fat": 5 * amounts[:, 1]}
        table["product"] = np.where(amounts[:, 2] > 1, "rich", "lean")
    return Spectra(values, axis, table, "nm", "absorbance")


def fitted(kind, seed=0, breadth=1.0):
    spectra = drawn(kind, 60, seed, breadth)
    return overtone.calibrate(spectra, KINDS[kind][2], method="pls").model


def stacked(*sets, **facts):
    table = {"sample": np.concatenate([one.names for one in sets])} | facts
    return Spectra(np.vstack([one.values for one in sets]), NEAR, table, "nm", "absorbance")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for kind in KINDS:
        fitted(kind).save(folder / f"{kind}.overtone")
    return folder


@pytest.fixture(scope="module")
def products(folder):
    return overtone.load_products(folder)


@pytest.fixture(scope="module")
def mixed():
    """Two of each product on one axis, and then a spectrum of nothing."""
    nothing = Spectra(np.cos(NEAR), NEAR, {"sample": ["nothing"]})
    return stacked(drawn("meat", 2), drawn("wheat", 2), drawn("Rye flour", 2), nothing)


FOUND = ["meat", "meat", "wheat", "wheat", "Rye flour", "Rye flour", ""]


@pytest.mark.parametrize("kind", KINDS)
def test_each_sample_gets_what_its_own_model_gives(products, kind):
    new = drawn(kind, 100)
    table, own = products.predict(new), products.models[kind].predict(new)
    named = table["product"] != ""
    assert named.mean() >= 0.97
    table, own = table[named], own[named].rename(columns={"product": "product_predicted"})
    assert set(table["product"]) == {kind}
    own.loc[own["distance"] > 1, "flag"] += "; it may be of a product that has no model"
    pd.testing.assert_frame_equal(table[list(own)], own, check_dtype=False)
    assert table.drop(columns=[*own, "product"]).isna().all(axis=None)


def test_related_grains_are_told_apart_though_neither_is_foreign(products):
    flags = products.models["wheat"].predict(drawn("Rye flour", 100))["flag"]
    assert not flags.str.startswith("foreign").any()


@pytest.mark.parametrize("kind", ["wheat", "Rye flour"])
def test_a_product_that_has_no_model_passes_no_limit(products, tmp_path, kind):
    model = products.models[kind].specified("protein>=0")
    model.save(tmp_path / "grain.overtone")
    new, alone = (
        stacked(drawn("wheat", 50), drawn("Rye flour", 50)),
        overtone.load_products(tmp_path),
    )
    table, column = alone.predict(new), model.column(model.target("protein"), "specification")
    far = table["distance"] > 1
    assert 40 < far.sum() < 60
    assert table[column].tolist() == np.where(far, "borderline", "in").tolist()
    assert table["flag"].str.endswith("a product that has no model").equals(far)
    assert set(alone.stated("grain").predict(new)[column]) == {"in"}


def test_a_model_that_sees_little_of_a_spectrum_takes_none_beyond_its_limit(folder, tmp_path):
    shutil.copy(folder / "wheat.overtone", tmp_path)
    alone, new = (
        overtone.load_products(tmp_path),
        stacked(drawn("wheat", 50), drawn("Rye flour", 50)),
    )
    axis = np.append(NEAR, NEAR[-1] + 20 * np.arange(1, 100))
    wide = alone.predict(replace(new, axis=axis, values=np.pad(new.values, ((0, 0), (0, 99)))))
    assert set(alone.predict(new)["product"]) == {"wheat"}
    assert (wide["product"] == "wheat").equals(wide["distance"] <= 1)
    assert (wide["product"][:50] == "wheat").mean() > 0.9
    assert set(wide["product"][50:]) == {""}


def test_shared_work_gives_each_models_own_distance(products):
    for new in (drawn("wheat", 600), drawn("oil", 3)):
        found = products.finder.distances(new)
        for own, model in zip(found.T, products.models.values(), strict=True):
            if model.axis[-1] > new.axis[-1]:
                assert np.isinf(own).all()
            else:
                assert own == pytest.approx(model.predict(new)["distance"].to_numpy(), rel=1e-7)


@pytest.mark.parametrize("change", [{"signal": "reflectance"}, {"axis": NEAR - 700}, {}])
def test_what_fits_nothing_gets_no_value_even_by_force(products, change):
    new = drawn("wheat", 2)
    table = products.predict(replace(new, **change or {"values": -new.values}), force=True)
    assert table["product"].tolist() == table["model"].tolist() == ["", ""]
    assert table[["protein", "fat", "lower"]].isna().all(axis=None)
    assert set(table["flag"]) == {"foreign: the spectrum fits none of the products"}


@pytest.mark.parametrize("seed", [0, 10])
def test_two_models_of_one_product_fit_alike(folder, tmp_path, seed):
    shutil.copy(folder / "wheat.overtone", tmp_path)
    fitted("wheat", seed).save(tmp_path / "durum.overtone")
    with collected_notes() as notes:
        table = overtone.load_products(tmp_path).predict(drawn("wheat", 200))
    assert set(table["flag"]) == {"ambiguous: the spectrum fits durum and wheat alike"}
    assert set(table["product"]) == {""}
    assert table["protein"].isna().all()
    assert any("on the same spectra" in text for text in notes) == (seed == 0)


def test_a_broad_model_does_not_claim_a_tight_ones_samples(folder, tmp_path):
    shutil.copy(folder / "wheat.overtone", tmp_path)
    fitted("wheat", 10, breadth=5).save(tmp_path / "cereals.overtone")
    both, new = overtone.load_products(tmp_path), drawn("wheat", 200)
    assert (both.finder.distances(new).argmin(axis=1) == 0).all()  # cereals seems the nearer
    for breadth, right in ((1, "wheat"), (5, "cereals")):
        found = both.predict(drawn("wheat", 200, breadth=breadth))["product"]
        assert set(found) <= {right, ""}
        assert (found == right).mean() > 0.8


def test_repeat_scans_are_identified_together(products, mixed):
    names = ["A", "B", "B", "C", "D", "D", "C"]
    table = products.predict(stacked(mixed, sample=names)).set_index("sample")
    assert table["product"].tolist() == ["meat", "", "wheat", "Rye flour"]
    assert table["scans"].tolist() == [1, 2, 1, 2]
    assert "fits meat in some scans and wheat in others" in table["flag"]["B"]
    assert "scan 2 is foreign and was left out" in table["flag"]["C"]
    assert table["protein"]["C"] == pytest.approx(products.predict(mixed)["protein"][3])
    assert (
        products.predict(stacked(mixed, sample=names), per_scan=True)["product"].tolist() == FOUND
    )


@settings(max_examples=10)
@given(st.lists(st.sampled_from("ABCD"), min_size=7, max_size=7), st.integers(1, 6))
def test_pieces_give_the_same_table(products, mixed, names, cut):
    new = stacked(mixed, sample=names)
    pieces = pd.concat(overtone.predict_pieces(products, [new[:cut], new[cut:]]), ignore_index=True)
    assert pieces.to_csv(float_format="%.6g") == products.predict(new).to_csv(float_format="%.6g")


def test_a_stated_product_is_applied_and_names_the_one_that_fits(products, mixed):
    stated = ["WHEAT", "", "wheat", "spelt", "wheat", "oil", "meat"]
    table = products.stated(product_column="Product").predict(stacked(mixed, product=stated))
    assert table["product"].tolist() == ["wheat", "meat", "wheat", "", "wheat", "", "meat"]
    assert table["product (given)"].tolist() == stated
    assert table["protein"].notna().tolist() == [False, False, True, False, True, False, False]
    assert table["flag"][[0, 3, 4, 5, 6]].tolist() == [
        "foreign: the spectrum is unlike the calibration's; it fits meat",
        "foreign: there is no model of the stated product; the spectrum fits wheat",
        "unusual: the spectrum is at the edge of the calibration; it fits Rye flour",
        "foreign: oil takes no such axis or signal; it fits Rye flour",
        "foreign: the spectrum is unlike the calibration's",
    ]
    assert set(products.stated("rye_flour").predict(mixed)["product"]) == {"Rye flour"}
    with pytest.raises(OvertoneError, match=r"lack .* The spectra fit meat, wheat, Rye flour"):
        products.stated("oil").predict(mixed)
    with pytest.raises(OvertoneError, match="Did you mean wheat"):
        products.stated("weat")


def test_the_command_passes_over_damage_and_takes_any_axes(folder, mixed, command):
    shutil.copytree(folder, "models")
    Path("models/old").mkdir()
    shutil.copy(folder / "wheat.overtone", "models/old")
    for name in ("broken.overtone", "._wheat.overtone", "wheat.html"):
        Path("models", name).write_bytes(b"PK")
    overtone.write(mixed, "a.csv")
    oil = drawn("oil", 1)
    overtone.write(replace(oil, table={"sample": ["meat0"]}), "b.csv")
    for _ in range(2):  # it replaces its own output
        result = command("predict", "models", "a.csv", "b.csv", "-o", "out.csv")
        assert result.status == 0
    assert "broken.overtone is damaged" in result.err
    assert "wheat" not in result.err
    assert pd.read_csv("out.csv", keep_default_na=False)["product"].tolist() == [*FOUND, "oil"]
    result = command("predict", "models/wheat.overtone", "a.csv")
    assert "Foreign to wheat: meat0, meat1. The spectra fit meat." in result.err
    assert "product" not in pd.read_csv(io.StringIO(result.out))
    Path("empty").mkdir()
    for arguments, message in (
        (["empty", "a.csv"], "holds no model"),
        (["models/wheat.overtone", "a.csv", "--product", "meat"], "from a folder"),
        (["models", "a.csv", "--product-column", "lot"], 'no column "lot"'),
        (["models", "a.csv", "-o", "models/meat.overtone", "--overwrite"], "one of the inputs"),
    ):
        result = command("predict", *arguments)
        assert result.status
        assert message in result.err


def test_files_of_different_products_may_share_names(folder, command):
    for kind in ("wheat", "meat"):
        overtone.write(stacked(drawn(kind, 3), sample=[1, 2, 3]), f"{kind}.csv")
    table = pd.read_csv(io.StringIO(command("predict", folder, "wheat.csv", "meat.csv").out))
    assert table["product"].tolist() == ["wheat"] * 3 + ["meat"] * 3


def test_a_model_of_format_1_is_a_product(folder, tmp_path):
    shutil.copy(Path(__file__).parents[1] / "released/model-file-1/auto.overtone", tmp_path)
    shutil.copy(folder / "wheat.overtone", tmp_path)
    old = overtone.load(tmp_path / "auto.overtone")
    table = overtone.load_products(tmp_path).predict(Spectra(old.probe, old.axis))
    assert table[["product", "model"]].to_numpy().tolist() == [["auto", old.fingerprint[:12]]]


def test_a_watch_logs_every_product_and_resumes(products, mixed, tmp_path, monkeypatch):
    scans, log = tmp_path / "scans", tmp_path / "log.csv"
    scans.mkdir()
    overtone.write(mixed, scans / "a.csv")
    watching_until(7, products, scans, log, monkeypatch)
    overtone.write(drawn("oil", 1), scans / "b.csv")
    table = watching_until(8, products, scans, log, monkeypatch)
    assert table["product"].fillna("").tolist() == [*FOUND, "oil"]
    assert np.allclose(table["fat"][:7], products.predict(mixed)["fat"], 1e-4, equal_nan=True)
    assert table["model"].nunique() == 4


def test_a_log_that_lacks_a_new_products_columns_is_kept(products, mixed, tmp_path, monkeypatch):
    scans, log = tmp_path / "scans", tmp_path / "log.csv"
    scans.mkdir()
    overtone.write(mixed, scans / "a.csv")
    watching_until(7, products.stated("wheat"), scans, log, monkeypatch)
    before = log.read_bytes()
    with pytest.raises(OvertoneError, match=r"lacks .*fat.* a model .* Choose another name"):
        watching_until(8, products, scans, log, monkeypatch)
    table = watching_until(7, products, scans, tmp_path / "new.csv", monkeypatch)
    assert table["product"].fillna("").tolist() == FOUND
    assert log.read_bytes() == before


def test_the_endpoint_identifies_unless_a_model_is_named(folder, mixed, tmp_path):
    def client(*paths):
        return TestClient(line_app(paths, Access("127.0.0.1", None)), base_url="http://127.0.0.1")

    body = {"axis": NEAR.tolist(), "spectra": mixed.values.tolist()}
    overtone.write(mixed, tmp_path / "a.csv")
    with client(folder) as server:
        upload = {"files": ("a.csv", (tmp_path / "a.csv").read_bytes())}
        for answer in (
            server.post("/predict", json=body),
            server.post("/predict/files", files=upload),
        ):
            assert [row["product"] for row in answer.json()["predictions"]] == FOUND
        first = server.post("/predict?model=wheat", json=body).json()["predictions"][0]
        assert first["protein"] is None
        assert first["flag"].endswith("; it fits meat")
        assert (
            "The spectra fit meat" in server.post("/predict?model=oil", json=body).json()["error"]
        )
        assert server.post("/predict?model=spelt", json=body).status_code == 404
    assert client(*folder.iterdir()).post("/predict", json=body).status_code == 404
