"""Each paper's own comparison, at its settings, fitted to the data in hand."""

from dataclasses import dataclass

import numpy as np

from overtone.data.axis import in_unit, span_text
from overtone.data.spectra import Spectra
from overtone.methods.table import PAPERS
from overtone.notes import note
from overtone.options.recipe import Design


@dataclass(frozen=True)
class Paper:
    """Chains by the paper's names for them, and each way in which it validates them."""

    chains: dict[str, str]
    designs: dict[str, Design]
    quotes_sec: bool = False  # its table has the calibration's own SE and r


@dataclass(frozen=True)
class _Data:
    spectra: Spectra
    classes: bool
    differentiated: bool

    def derivative(self, step: str) -> str:
        return "none" if self.differentiated else step

    def on_axis(self, positions: list[float], unit: str) -> list[float]:
        """A paper's positions in the data's unit. An unlabelled axis is taken to be in theirs."""
        if self.spectra.unit == "channels":
            return [np.nan] * len(positions)
        return in_unit(positions, unit, self.spectra.unit or unit).tolist()

    def crop(self, low: float, high: float, unit: str) -> str:
        """It applies if the data cover half of it, or it keeps half of them."""
        start, stop = sorted(self.on_axis([low, high], unit))
        kept = self.spectra.axis[(self.spectra.axis >= start) & (self.spectra.axis <= stop)]
        if len(kept) > 1 and (
            2 * np.ptp(kept) >= stop - start or 2 * len(kept) >= len(self.spectra.axis)
        ):
            return f"crop({start:.10g}..{stop:.10g})"
        note(f"Skipped the paper's crop to {span_text(low, high, unit)}: it lies outside the data.")
        return "none"


def _cocoa(data: _Data) -> Paper:
    network, derivative = "bpann(momentum=0.1)", data.derivative("savgol(deriv=1)")
    if data.classes:
        models = {"PLS-DA": "graded-pls-da", "PLS-DA, one-hot": "pls", "BPANN": network}
        chains = {f"{name}, raw": model for name, model in models.items()}
        chains |= {f"{name}, derivative": f"{derivative}+{model}" for name, model in models.items()}
    else:
        pls = "pls(max_components=15,cv=loo)"
        models = {
            "PLS": pls,
            "iPLS": f"ipls(cv=loo)+{pls}",
            "SiPLS": f"sipls(cv=loo)+{pls}",
            "BPANN": network,
            "Si-BPANN": f"sipls(cv=loo)+{network}",
        }
        chains = {name: f"{derivative}+{model}" for name, model in models.items()}
        if len(set(data.spectra.names)) > 200:
            note("With over 200 samples, the inner searches use folds in place of leave-one-out.")
            chains = {
                name: c.replace(",cv=loo", "").replace("(cv=loo)", "") for name, c in chains.items()
            }
    return Paper(chains, {"": Design(test="random:0.32")})


def _bayberry(data: _Data) -> Paper:
    crop = data.crop(400, 1000, "nm")
    steps = {
        "SNV": "snv",
        "MSC": "msc",
        "First derivative": data.derivative("gap-segment"),
        "WPT": "wpt",
    }
    chains = {name: f"{crop}+{step}+pls" for name, step in steps.items()}
    return Paper(
        chains | {"WPT, PLS-ANN": f"{crop}+wpt+pls-ann"}, {"": Design(cv="loo")}, quotes_sec=True
    )


def _olive_oil(data: _Data) -> Paper:
    start, spectra = ["none"], data.spectra
    if spectra.signal in ("transmittance", "reflectance", "transflectance", "counts"):
        start.append("absorbance")
    elif spectra.signal != "absorbance":
        note("Skipped the paper's absorbance step. For it, give `--signal transmittance`.")
    if len(set(spectra.names)) < len(spectra):
        start.append("noise-filter")
    else:
        note("Skipped the paper's noise filter: there are no repeat scans.")
    derivative = data.derivative("savgol(window=11,degree=2,deriv=1)")
    steps = {"Raw": "none", "SNV": "snv", "MSC": "msc", "First derivative": derivative}
    chains = {name: "+".join([*start, step, "anova-smlr"]) for name, step in steps.items()}
    return Paper(chains, {"leave-one-out": Design(cv="loo"), "holdout": Design(test="random:0.5")})


def _wheat_flour(data: _Data) -> Paper:
    derivative = data.derivative("savgol(window=9,degree=2,deriv=1)+moving-average")
    start, axis = f"{data.crop(1.6, 2.8, 'THz')}+{derivative}", data.spectra.axis
    centre, side = data.on_axis([1.94, 2.09], "THz")
    chains = {}
    if data.classes:
        note("Skipped the paper's line at 1.94 THz: it has no meaning for classes.")
    elif axis[0] < centre < axis[-1]:
        chains["Peak"] = f"{start}+peak(at={centre:.6g},lobes={abs(side - centre):.6g})"
    else:
        note("Skipped the paper's line at 1.94 THz: it lies outside the data.")
    sigmas = ",".join(f"{spread / 1.1774:.3g}" for spread in np.arange(0.01, 2, 0.05))
    chains["GRNN"] = f"{start}+grnn(sigma=[{sigmas}])"
    chains["BPNN"] = f"{start}+bpnn(n_components=[2,4,6,8,10],hidden=[2,5,8],goal=0.001)"
    return Paper(chains, {"": Design(test="random:0.25")})


def _grape_seed_oil(data: _Data) -> Paper:
    firefly, start = "firefly(error=calibration)", f"{data.crop(1000, 2300, 'nm')}+msc"
    both = f"{firefly}+spa"
    chains = {
        "FA, PLS": f"{firefly}+pls",
        "SPA, PLS": "spa+pls",
        "FA-SPA, PLS": f"{both}+pls",
        "ELM": "elm",
        "FA-ELM": f"{firefly}+elm",
        "SPA-ELM": "spa+elm",
        "FA-SPA-ELM": f"{both}+elm",
        "FA-SPA, SVM": f"{both}+svm",
        "FA-SPA, LS-SVM": f"{both}+ls-svm",
    }
    return Paper({name: f"{start}+{c}" for name, c in chains.items()}, {"": Design(test="ks:0.35")})


_STUDIES = dict(
    zip(PAPERS, (_cocoa, _bayberry, _olive_oil, _wheat_flour, _grape_seed_oil), strict=True)
)


def paper_named(name: str, spectra: Spectra, classes: bool, differentiated: bool) -> Paper:
    """What does not fit the data is skipped, with a note."""
    return _STUDIES[name](_Data(spectra, classes, differentiated))
