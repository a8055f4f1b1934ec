"""Corn, from one instrument to two others, against a full PLS recalibration on each.

python -m benchmarks.transfer
"""

from statistics import geometric_mean

import overtone
from benchmarks.harness import public
from overtone.assessment.splits import kennard_stone

TARGETS = ("moisture", "oil", "protein", "starch")


def rmsep(model: overtone.Model, test: overtone.Spectra) -> float:
    return overtone.validate(model, test).to_dict()["rmse"]


def main() -> None:
    known = public("corn").where("set=cal")
    paired = kennard_stone(known.values, 15)
    for method in ("pls", "auto"):
        ratios = []
        for target in TARGETS:
            model = overtone.calibrate(known, target, method=method).model
            for instrument in ("corn_mp5", "corn_mp6"):
                scans, test = (public(instrument).where(f"set={part}") for part in ("cal", "test"))
                moved = overtone.transfer(model, known[paired], scans[paired], known)
                full = rmsep(overtone.calibrate(scans, target, method="pls").model, test)
                ratios.append(rmsep(moved.model, test) / full)
                checked = overtone.validate(moved.model, test).to_dict()
                before, how = rmsep(model, test) / full, moved.to_dict()["targets"][0]["method"]
                print(
                    f"{method:<5}{target:<9}{instrument}  untransferred {before:5.2f}  {how:<7}"
                    f"{ratios[-1]:5.2f}  covered {checked['coverage']:.0%}, "
                    f"flagged {len(checked['flagged'])} of {len(test)}"
                )
        print(f"{method}: geometric mean {geometric_mean(ratios):.3f}\n")


if __name__ == "__main__":
    main()
