"""The store as tables, for Python, the command and the app's downloads."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError
from overtone.files import PathLike
from overtone.lab.copies import without_copies
from overtone.lab.packing import on_one_axis
from overtone.lab.search import Stored, scans_of_results, search_results
from overtone.lab.store import STORE_NAME, Store, log_entries
from overtone.lab.versions import all_versions, model_of, version_of
from overtone.options.jobs import SearchOptions
from overtone.runtime.model import SHORT_FINGERPRINT, Model
from overtone.runtime.record import Json

_FIRST = ["result", "sample", "measured", "product", "mark", "flag"]
_LAST = ["version", "version_state", "model", "file", "source"]


class Lab:
    """The store of a work folder. It can be read while the app is running.

    Parameters
    ----------
    folder : str or path, default="overtone-work"
        The work folder, as `overtone app` was given it.
    """

    def __init__(self, folder: PathLike = "overtone-work") -> None:
        if not Path(folder, STORE_NAME).is_file():
            raise OvertoneError(
                f"{folder} holds no store. If it is a work folder, open it once with overtone app."
            )
        self._store = Store(folder)

    def results(self, **search: str | None) -> pd.DataFrame:
        """A row for each result, the oldest first, with its version, limits and lab values.

        Parameters
        ----------
        **search : str
            Any of `sample`, `file`, `product`, `mark`, `since` and `until`.
        """
        return results_table(self._store, search_results(self._store, SearchOptions(**search)))

    def spectra(self, product: str, **search: str | None) -> Spectra:
        """The scans of a product's results with their lab values, as `calibrate` takes them.

        Parameters
        ----------
        product : str
            Its name, in any letter case.
        **search : str
            As for `results`.
        """
        found = search_results(self._store, SearchOptions(product=product, **search))[::-1]
        found = without_copies(self._store, found)
        model = self.model(found[-1].version or 0) if found else None
        if not (model and (parts := scans_of_results(self._store, found, model.names))):
            raise OvertoneError(f"No stored spectrum of {product} meets that search.")
        return on_one_axis(parts, model)

    def versions(self) -> pd.DataFrame:
        """Each model's `version`, `product`, `state`, `label`, `added` and `fingerprint`."""
        rows = [
            (one.id, one.product_name, one.state, one.label, one.added, one.fingerprint)
            for one in reversed(all_versions(self._store))
        ]
        headers = ["version", "product", "state", "label", "added", "fingerprint"]
        return pd.DataFrame(rows, columns=headers)

    def model(self, version: int) -> Model:
        """The model of a version.

        Parameters
        ----------
        version : int
            Its number.
        """
        return model_of(self._store, version_of(self._store, int(version)))

    def log(self) -> pd.DataFrame:
        """The `time`, `who`, `what` and `reason` of all that was done."""
        rows = map(vars, reversed(log_entries(self._store)))
        return pd.DataFrame(rows, columns=["time", "who", "what", "reason"])


def results_table(store: Store, newest_first: Sequence[Stored]) -> pd.DataFrame:
    """Each row says all that is needed to read it alone."""
    prints = {one.id: one.fingerprint[:SHORT_FINGERPRINT] for one in all_versions(store)}
    results = newest_first[::-1]
    first = [
        (
            r.id,
            r.sample,
            r.measured,
            r.product_name,
            r.mark,
            ": ".join(filter(None, r.replies.flag)),
        )
        for r in results
    ]
    last = [(r.version, r.standing, prints.get(r.version or 0), r.file, r.source) for r in results]
    ends = pd.DataFrame(last, columns=_LAST).astype({"version": "Int64"})
    values = pd.DataFrame(list(map(_values, results)))
    values = values.rename(columns={name: f"{name}_predicted" for name in _FIRST + _LAST})
    facts = pd.DataFrame([one.facts for one in results])
    facts = facts.rename(columns={name: f"{name} (given)" for name in [*_FIRST, *values, *_LAST]})
    return pd.concat([pd.DataFrame(first, columns=_FIRST), values, ends, facts], axis=1)


def _values(result: Stored) -> Json:
    row: Json = {}
    for cell in filter(None, result.replies.cells):
        own = (cell.exact or {"": cell.value}) | {
            "unit": cell.unit,
            "limits": cell.limits,
            "specification": cell.outcome,
            "lab": result.lab.get(cell.name),
        }
        row |= {f"{cell.name}_{end}" if end else cell.name: value for end, value in own.items()}
    return row
