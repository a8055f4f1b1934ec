"""A folder of models: each sample's product is found, and its model applied."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from overtone.arrays import Columns, Floats, Indices, Mask, Values
from overtone.data.samples import measurements, merged
from overtone.data.spectra import Spectra, as_text, check_spectra, first_rows, numbered
from overtone.data.written import as_written
from overtone.errors import OvertoneError, each_once, listed, suggestion
from overtone.notes import note
from overtone.options.jobs import PredictOptions
from overtone.options.reading import BY_NAME, BY_ROW
from overtone.runtime.domain import FOREIGN
from overtone.runtime.flags import with_reason
from overtone.runtime.model import Model, Scans
from overtone.runtime.nearest import CLEAR_LEAD, NONE, Finder, Nearest

_UNKNOWN = -2  # a product that is stated, and has no model
_UNSURE = "it may be of a product that has no model"
_LAST_COLUMNS = ("lower", "upper", "probability", "specification", "flag", "distance", "scans")


@dataclass(frozen=True, eq=False, repr=False)
class Products:
    """What `overtone.load_products` returns. It predicts as a `Model` does."""

    names: tuple[str, ...]
    finder: Finder
    chosen: int = NONE
    product_column: str | None = None

    def __repr__(self) -> str:
        return f"<Products: {listed(self.names)}>"

    @cached_property
    def models(self) -> dict[str, Model]:
        """By product, those that it may apply."""
        every = list(zip(self.names, self.finder.models, strict=True))
        return dict(every if self.chosen == NONE else [every[self.chosen]])

    @property
    def warnings(self) -> list[str]:
        return [f"{name}: {text}" for name, one in self.models.items() for text in one.warnings]

    def for_traces(self) -> Model | None:
        """What stands for all the terahertz models in converting traces, and predicts nothing.

        It has a band that takes in each one's, and the settings that they share.
        """
        terahertz = {name: one for name, one in self.models.items() if one.unit == "THz"}
        if not terahertz:
            return None
        first, *others = terahertz.values()
        axis = np.unique(np.concatenate([one.axis for one in terahertz.values()]))
        is_one_quantity = all(one.signal == first.signal for one in others)
        if is_one_quantity and all(one.made.extraction == first.made.extraction for one in others):
            return replace(first, axis=axis)
        note(
            f"The models of {listed(terahertz)} differ in their quantity or blank, so traces are "
            "converted as the options say, and may fit only some of them. To use a model's own "
            "settings, name it with `--product`."
        )
        signal = first.signal if is_one_quantity else None
        return replace(first, axis=axis, signal=signal, made=replace(first.made, extraction=None))

    def stated(self, product: str | None = None, product_column: str | None = None) -> "Products":
        """A copy that is told the product: of all samples, or of each in a column."""
        if product is not None and product_column is not None:
            raise OvertoneError("Give `--product` or `--product-column`, and not both.")
        if product is not None and self._number(product) < 0:
            raise OvertoneError(
                f'There is no model of "{product}". {suggestion(product, self.names)}'
            )
        return replace(self, chosen=self._number(product or ""), product_column=product_column)

    def _number(self, typed: str) -> int:
        if typed in self.names:
            return self.names.index(typed)
        alike = [at for at, name in enumerate(self.names) if _key(name) == _key(typed)]
        if len(alike) == 1:
            return alike[0]
        return _UNKNOWN if typed.strip() else NONE

    def predict(self, spectra: Spectra, **options: bool) -> pd.DataFrame:
        """`Model.predict`, with its options, and with each sample's `product` after its name.

        A sample that fits no product, or two alike, has an empty one and no value.
        """
        return pd.DataFrame(self.tabulate(self.scans_of(spectra), PredictOptions(**options)))

    def scans_of(self, spectra: Spectra) -> Scans:
        """Each scan is measured by the model that is stated for it, or else by its nearest."""
        check_spectra(spectra)
        stated, nearest = self._stated_for(spectra), self.finder.nearest(spectra)
        applied = np.where(stated == NONE, nearest.first, stated)
        if np.isinf(nearest.distance[0]) and self.chosen == NONE:
            note(
                f"No product takes the spectra of {listed(spectra.sources, 3) or 'the request'} "
                f"({spectra.size_text}). To see why one does not, name it with `--product`."
            )
        outputs = np.full((len(spectra), max(map(sum, self._widths))), np.nan)
        for number in np.unique(applied[applied >= 0]).tolist():
            model, rows = self.finder.models[number], applied == number
            try:
                aligned = model.intake.aligned(spectra, rows)
            except OvertoneError as error:
                if self.chosen != NONE:
                    raise OvertoneError(f"{error}{self.advice(nearest)}") from None
                note(f"{self.names[number]}: {error}")
                applied[rows] = NONE
            else:
                outputs[rows, : sum(self._widths[number])] = np.hstack(model.measure(*aligned))
        facts, points = spectra.facts(), np.full(len(spectra), len(spectra.axis))
        written = facts | as_written(spectra, without=self._lab_columns(facts))
        measured = [np.column_stack([points, stated, applied]), np.column_stack(nearest), outputs]
        return Scans(facts, measured, spectra.sample_rule, spectra.place, written)

    def advice(self, nearest: Nearest) -> str:
        """A sentence, after a space, that names the products which these scans clearly fit."""
        fitted = each_once(self.names[at] for at in nearest.product.tolist() if at != NONE)
        return f" The spectra fit {listed(fitted)}." if fitted else ""

    def _stated_for(self, spectra: Spectra) -> Indices:
        if self.product_column is None:
            return np.full(len(spectra), self.chosen)
        codes, typed = pd.factorize(as_text(spectra.column(self.product_column)))
        return np.array([self._number(text) for text in typed])[codes]

    def _lab_columns(self, headers: Iterable[str]) -> set[str]:
        return {header for one in self.models.values() for header in one.lab_columns(headers)}

    @cached_property
    def _widths(self) -> list[list[int]]:
        """Of what each model measures for each target: its outputs, a strain and a distance."""
        return [[max(len(t.classes), 1) + 2 for t in one.targets] for one in self.finder.models]

    def _by_target(self, number: int, outputs: Floats) -> list[Floats]:
        return np.split(outputs, np.cumsum(self._widths[number]), axis=1)[:-1]

    def measurements_of(self, scans: Scans, options: PredictOptions) -> Indices:
        """Each scan's row in `predict`'s table."""
        (points, stated, applied), outputs = scans.measured[0].T, scans.measured[2]
        scores = np.full(outputs.shape, np.nan)
        for number in np.unique(applied[applied >= 0]).tolist():
            rows = applied == number
            own = self.finder.models[number].agreement_scores(
                self._by_target(number, outputs[rows])
            )
            scores[rows, : own.shape[1]] = own
        scores[:, -1] = 10 * applied  # files of different products disagree
        rule = BY_ROW if options.per_scan else scans.rule
        groups = measurements(scans.facts, rule, scores, self._lab_columns(scans.facts))
        for labels in map(numbered, (points, stated)):  # nor are these scans of one sample
            groups = numbered(groups * (labels.max() + 1) + labels)
        return groups

    def assess_probe(self, probabilities: bool = False) -> Columns:
        """An example of each column that the models give, in order."""
        columns: Columns = {}
        for model, widths in zip(self.finder.models, self._widths, strict=True):
            if model in self.models.values():
                blanks: list[Floats] = [np.zeros((1, width)) for width in widths]
                own = model.assess(blanks, np.zeros(1, np.intp), False, probabilities)
                for header, cells in _renamed(own).items():
                    columns[header] = np.append(columns.get(header, cells)[:0], cells)
        last = {header: columns.pop(header) for header in _LAST_COLUMNS if header in columns}
        return {"product": np.array([""], dtype=object)} | columns | last

    def tabulate(self, scans: Scans, options: PredictOptions) -> Columns:
        """`predict`'s columns: those of every model, of which a row fills its own."""
        samples = self.measurements_of(scans, options)
        first, second, lead, distance = scans.measured[1].T
        nearest = Nearest(first.astype(int), second.astype(int), lead, distance).of_samples(samples)
        _, stated, applied = scans.measured[0][first_rows(samples)].T
        products = np.where(stated == NONE, nearest.product, applied)
        columns: Columns = {
            header: np.full(len(products), np.nan if cells.dtype == float else None)
            for header, cells in self.assess_probe(options.probabilities).items()
        }
        columns |= {
            "product": np.array([*self.names, "", ""], dtype=object)[products],
            "distance": np.where(np.isinf(nearest.distance), np.nan, nearest.distance),
            "scans": np.bincount(samples),
            "model": np.full(len(products), "", dtype=object),
        }
        for number in np.unique(products[products >= 0]).tolist():
            rows = np.flatnonzero(products[samples] == number)
            for header, cells in self._results(number, scans, rows, samples, options).items():
                columns[header][products == number] = cells
        self._doubt(columns, (stated == NONE) & (products >= 0) & (columns["distance"] > 1))
        is_unusual = (products < 0) | ((stated >= 0) & (columns["distance"] > 1))
        for row in np.flatnonzero(is_unusual).tolist():
            own = Nearest(*(cells[row] for cells in nearest))
            columns["flag"][row] = self._flag(own, stated[row], columns["flag"][row])
        about = merged(scans.written or scans.facts, samples)
        columns = {"sample": about.pop("sample")} | columns
        facts = {f"{name} (given)" if name in columns else name: own for name, own in about.items()}
        fingerprints = columns.pop("model")
        return columns | facts | {"model": fingerprints}

    def _results(
        self, number: int, scans: Scans, rows: Indices, samples: Indices, options: PredictOptions
    ) -> Columns:
        """What one model says of the samples that have these scans."""
        measured = self._by_target(number, scans.measured[2][rows])
        for own in measured:  # a scan that fits nothing was not measured
            own[scans.measured[0][rows, 2] != number, -1] = 2 * FOREIGN
        place = scans.place or scans.facts["sample"].__getitem__
        numbers: Values = samples[rows]
        own_scans = Scans({"sample": numbers}, measured, BY_NAME, lambda at: place(int(rows[at])))
        columns = self.finder.models[number].tabulate(own_scans, options)
        del columns["sample"]
        return _renamed(columns)

    def _doubt(self, columns: Columns, rows: Mask) -> None:
        """Beyond a product's limit, the spectrum is no proof of it, so nothing may pass."""
        columns["flag"][rows] = [with_reason(flag, _UNSURE) for flag in columns["flag"][rows]]
        for model in self.models.values():
            for one in (one for one in model.reported if one.specification):
                marks = columns[model.column(one, "specification")]
                marks[rows & (marks == "in")] = "borderline"

    def _flag(self, nearest: Nearest, stated: int, flag: str | None) -> str:
        """For a sample that has no product, or lies far from the one that is stated."""
        pair = sorted(self.names[at] for at in (nearest.first, nearest.second))
        if nearest.first == NONE:
            fits = "fits none of the products"
        elif nearest.lead >= CLEAR_LEAD:
            fits = f"fits {self.names[nearest.first]}"
        elif nearest.lead <= -CLEAR_LEAD:
            fits = f"fits {pair[0]} in some scans and {pair[1]} in others"
        else:
            fits = f"fits {pair[0]} and {pair[1]} alike"
        if stated == NONE:
            return f"{'foreign' if nearest.first == NONE else 'ambiguous'}: the spectrum {fits}"
        if stated == _UNKNOWN:
            return f"foreign: there is no model of the stated product; the spectrum {fits}"
        if flag is None:
            return f"foreign: {self.names[stated]} takes no such axis or signal; it {fits}"
        is_news = nearest.first not in (NONE, stated) and (
            nearest.lead >= CLEAR_LEAD or flag.startswith("foreign")
        )
        return f"{flag}; it {fits}" if is_news else flag


def _key(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def _renamed(columns: Columns) -> Columns:
    """A target may itself be called "product"."""
    return {f"{name}_predicted" if name == "product" else name: v for name, v in columns.items()}
