"""Units, limits and settings on their way from the lab sheet or an old model to a new one."""

import io
import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from support import changed, mixtures

import overtone
from overtone.errors import OvertoneError
from overtone.io.writing import csv_text
from overtone.options.recipe import Recipe
from overtone.workflows.update import inherited

SPECTRA = changed(
    mixtures(40, 20),
    sample=[f"S{number}x" for number in range(40)],
    grade=lambda table: (table["fat"] > table["fat"].median()) + 1,
    kind=lambda table: (table["fat"] > table["fat"].median()).map({True: "+", False: "-"}),
)
QUICK = {"method": "pls(3)", "cv": 3, "period": "none"}
LIMITS = ("fat>=3.0", "fat<=9.0")


@pytest.fixture(scope="module")
def old():
    return overtone.calibrate(
        SPECTRA[:30], "fat", target_unit="%", spec=LIMITS, exclude="S7x", **QUICK
    ).model


def stating(unit, factor=1):
    return SPECTRA.with_facts(fat=SPECTRA.table["fat"] * factor, **{"fat unit": unit})


def notes_of(model):
    return " ".join(model.made.notes)


@pytest.mark.parametrize("header", ["salt,salt unit", "salt,unit", "analyte,value,unit"])
def test_the_lab_sheets_unit_is_the_default(header, tmp_path):
    analyte = "salt," * header.startswith("analyte")
    rows = [f"{name},{analyte}{fat},g/kg" for name, fat in SPECTRA.table[["sample", "fat"]].values]
    (tmp_path / "lab.csv").write_text("\n".join([f"sample,{header}", *rows]))
    overtone.write(SPECTRA, tmp_path / "a.csv")
    spectra = overtone.read(tmp_path / "a.csv", reference=tmp_path / "lab.csv")
    model = overtone.calibrate(spectra, ["salt", "fat"], **QUICK).model
    assert [target.unit for target in model.targets] == ["g/kg", None]


def test_a_unit_that_contradicts_the_data_is_refused():
    with pytest.raises(OvertoneError, match="fat in g/kg, and `target_unit` says %"):
        overtone.calibrate(stating("g/kg"), "fat", target_unit="%", **QUICK)
    with pytest.raises(OvertoneError, match="in % for the calibration, and in g/kg for the test"):
        overtone.calibrate(stating("%")[:30], "fat", test=stating("g/kg", 10)[30:], **QUICK)
    dry = overtone.calibrate(stating("%"), "fat", target_unit="% DM", **QUICK)
    assert overtone.calibrate(stating("%"), like=dry).model.target().unit == "% DM"


@pytest.mark.parametrize(("stated", "given"), [("g/kg", None), (None, "g/kg")])
def test_a_new_unit_ends_the_limits_and_the_comparison(old, stated, given):
    new = overtone.calibrate(stating(stated, 10), like=old, target_unit=given).model
    assert (new.target().unit, new.recipe.spec, new.target().evidence.update) == ("g/kg", (), None)
    assert "not compared. The old limits, fat>=3.0, fat<=9.0, are not carried" in notes_of(new)


def test_another_spelling_is_no_new_unit(old):
    new = overtone.calibrate(stating("Percent"), like=old).model
    assert (new.target().unit, new.recipe.spec) == ("%", LIMITS)
    assert new.target().evidence.update.p_value is not None


def test_a_dropped_limit_is_told_and_recorded(old):
    for new in (
        old.specified("fat<=8"),
        overtone.calibrate(SPECTRA, like=old, spec="fat<=8").model,
    ):
        assert "The limit fat>=3.0 is dropped" in notes_of(new)
        assert 'from "fat>=3.0, fat<=9.0" to "fat<=8.0"' in new.made.history[-1].done
    both = old.specified("fat>=5; fat<=20")
    assert both.recipe.spec == ("fat>=5.0", "fat<=20.0")
    assert "dropped" not in notes_of(both)


def test_none_clears_limits_and_exclusions(old):
    new = overtone.calibrate(SPECTRA, like=old, spec="none", exclude="none").model
    assert (new.recipe.spec, new.recipe.exclude, new.target().evidence.samples) == ((), (), 40)
    other = overtone.calibrate(SPECTRA, like=old, exclude=["none", "S1x"]).model
    assert other.recipe.exclude == ("S1x",)
    assert old.specified("none").recipe.spec == ()


def test_a_correction_is_said_not_to_carry_over(old):
    shifted = changed(mixtures(70, 20), fat=lambda table: table["fat"] + 2)[40:]
    corrected = overtone.validate(old, shifted, correct="bias").corrected
    new = overtone.calibrate(SPECTRA, like=corrected).model
    assert "corrected or transferred for fat. That is not carried over" in notes_of(new)
    assert new.made.history[-1].done.endswith("without its correction or transfer")


def test_other_rows_are_a_change_and_the_rebuilt_command_repeats_it(command):
    overtone.write(SPECTRA, "a.csv")
    overtone.calibrate(overtone.read("a.csv", where="grade=1"), "fat", spec=LIMITS, **QUICK).save(
        "old.overtone"
    )
    new = overtone.calibrate(overtone.read("a.csv"), like="old.overtone", spec="none")
    assert "only the rows with grade=1" in notes_of(new.model)
    assert command(*shlex.split(new.view().command.splitlines()[-1])[1:]).status == 0
    again = overtone.load("old-new.overtone")
    assert again.fingerprint == new.model.fingerprint
    assert again.made.history[0].done == (
        'Calibrated again, changing --spec from "fat>=3.0, fat<=9.0" to "none"; '
        '--where from "grade=1" to "none"'
    )


def test_what_suits_only_the_old_target_stays_with_it(old):
    def settings(model, *targets, **given):
        recipe = inherited(model, Recipe(targets, **given), SPECTRA)
        return recipe.classes, recipe.authentic, recipe.method

    coded = overtone.calibrate(SPECTRA, "grade", classes=True, **QUICK).model
    screen = overtone.calibrate(SPECTRA, "kind", authentic="+", cv=3, period="none").model
    assert settings(coded) == (True, None, coded.recipe.method)
    assert settings(coded, "kind") == (None, None, coded.recipe.method)
    assert settings(coded, "fat") == settings(screen, "fat") == (None, None, None)
    assert settings(old, "kind") == (None, None, None)
    assert settings(old, "grade") == (None, None, old.recipe.method)
    assert settings(screen, "fat", method="pls") == (None, None, "pls")
    with pytest.raises(OvertoneError, match="`classes`, which would apply to fat too"):
        settings(coded, "grade", "fat")


FACTS = {
    "lot": ["1.10", "1.1", "2.00"],
    "silo": ["3", "", "12"],
    "bin": ["3", "4", "5"],
    "operator": ["Maria", "NA", "Jonas"],
    "code": ["007", "8", "1e3"],
    "weight": ["2.5", "3", "NA"],
}


def test_predict_hands_facts_back_as_they_were_written(old, command):
    old.save("m.overtone")
    table = pd.DataFrame(SPECTRA.values[:3], columns=SPECTRA.axis)
    table = pd.concat([pd.DataFrame({"sample": [*"abc"], **FACTS}), table], axis=1)
    table.to_csv("all.csv", index=False)
    table[:1].to_csv("a.csv", index=False)
    table[1:].to_csv("b.csv", index=False)

    def facts(text):
        found = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
        return found[list(FACTS)].to_dict("list")

    assert facts(command("predict", "m.overtone", "all.csv").out) == FACTS
    assert facts(command("predict", "m.overtone", "a.csv", "b.csv").out) == FACTS
    pieces = overtone.predict_pieces(old, overtone.read_chunks("all.csv", rows=1))
    assert facts("".join(csv_text(one, not at) for at, one in enumerate(pieces))) == FACTS
    command("predict", "m.overtone", "all.csv", "-o", "p.json")
    first = json.loads(Path("p.json").read_text())[0]
    assert [first[name] for name in FACTS] == ["1.10", 3, 3, "Maria", "007", 2.5]
    mended = overtone.read("all.csv")[1:].with_facts(lot=[7.5, 2.0])
    assert old.predict(mended)["lot"].tolist() == ["7.5", "2.00"]


def test_a_dict_and_an_option_of_reading_are_refused(old):
    with pytest.raises(OvertoneError, match="`target_unit` takes one value or a list, and not a"):
        overtone.calibrate(SPECTRA, "fat", target_unit={"fat": "%"})
    with pytest.raises(OvertoneError, match="not a dict"):
        old.specified({"fat<3": 1})
    with pytest.raises(OvertoneError, match=r"`where` is an option of overtone\.read"):
        overtone.calibrate(SPECTRA, "fat", where="grade=1")


def test_reports_show_settings_and_exclusions(old, command):
    old.save("m.overtone")
    assert "1 excluded: S7x" in command("inspect", "m.overtone").out
    overtone.explore(SPECTRA, pick=5).save_report("e.html")
    assert "<th>Samples to choose for wet chemistry</th><td>5" in Path("e.html").read_text("utf-8")


def test_signs_alone_need_no_apostrophe():
    table = pd.DataFrame({"kind": ["+", "-", "++", "+/-", "+A1", "-1+1"]})
    assert csv_text(table).split() == ["kind", "+", "-", "++", "+/-", "'+A1", "'-1+1"]
