"""Products, and the versions of their models. A version is a draft, in use or retired."""

from dataclasses import dataclass
from functools import lru_cache

from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, each_once, listed, suggestion
from overtone.io.names import comparable
from overtone.lab import packing
from overtone.lab.store import Connection, Store, storable, time_text
from overtone.runtime.changes import Correction, Relocation
from overtone.runtime.model import Model
from overtone.runtime.nearest import Finder
from overtone.runtime.products import Products
from overtone.runtime.target import Target

DRAFT, IN_USE, RETIRED = "draft", "in use", "retired"
_MOST_OPEN = 64
_VERSIONS = (
    "SELECT versions.*, coalesce(name, '') AS product_name FROM versions "
    "LEFT JOIN products ON products.id = product"
)


class NotStoredError(OvertoneError):
    """An address or a number names nothing."""


@dataclass(frozen=True)
class Version:
    """Its number is its own among all products, and is never used again."""

    id: int
    product: int | None
    state: str
    fingerprint: str
    label: str
    added: str
    origin: str
    replaced: int | None
    model: str  # this and the next are the digests of kept files
    data: str | None
    product_name: str

    @property
    def title(self) -> str:
        return f"{self.product_name}, version {self.id}" if self.product else f"Version {self.id}"


@dataclass(frozen=True)
class Product:
    id: int
    name: str
    revision: int


def all_products(store: Store) -> list[Product]:
    return [
        Product(*row) for row in store.rows("SELECT id, name, revision FROM products ORDER BY key")
    ]


def product_of(store: Store, wanted: int | str) -> Product:
    """By its number, or by its name as it is typed."""
    products = all_products(store)
    for one in products:
        if one.id == wanted or (
            isinstance(wanted, str) and comparable(one.name) == comparable(wanted)
        ):
            return one
    known = suggestion(str(wanted), [one.name for one in products]) if products else ""
    raise NotStoredError(f'The store has no product "{wanted}". {known}'.strip())


def outdate_review(db: Connection, product: int | None) -> None:
    db.execute("UPDATE products SET revision = revision + 1 WHERE id = ?", [product])


def versions_where(db: Connection, condition: str = "1", *values: object) -> list[Version]:
    """The newest first."""
    rows = db.execute(f"{_VERSIONS} WHERE {condition} ORDER BY versions.id DESC", values)
    return [Version(**row) for row in rows]


def all_versions(store: Store, condition: str = "1", *values: object) -> list[Version]:
    with store.connected() as db:
        return versions_where(db, condition, *values)


def version_of(store: Store, number: int) -> Version:
    if not (found := all_versions(store, "versions.id = ?", number)):
        raise NotStoredError(f"The store has no version {number}.")
    return found[0]


def version_in_use(store: Store, product: int | None) -> Version | None:
    return next(iter(all_versions(store, "product = ? AND state = ?", product, IN_USE)), None)


def model_of(store: Store, version: Version) -> Model:
    if (model := store.models.get(version.fingerprint)) is None:
        model = packing.unpacked_model(packing.kept_file(store, version.model))
        if len(store.models) >= _MOST_OPEN:
            store.models.clear()
        store.models[version.fingerprint] = model
    return model


def data_of_version(store: Store, version: Version) -> Spectra:
    if version.data is None:
        raise OvertoneError(
            f"Version {version.id} came without its calibration data, which an update needs. "
            "Add them on that version's page."
        )
    return packing.unpacked_spectra(packing.kept_file(store, version.data))


def models_in_use(store: Store, product: int | None = None) -> Model | Products:
    """One product's, or all of them, to tell which product a spectrum is of."""
    used = [
        one for one in all_versions(store, "state = ?", IN_USE) if product in (None, one.product)
    ]
    if not used:
        raise OvertoneError("No model is in use for these samples. Put a version in use first.")
    models = tuple(model_of(store, one) for one in used)
    if len(models) == 1:
        return models[0]
    return _together(tuple(one.product_name for one in used), models)


@lru_cache(maxsize=1)
def _together(names: tuple[str, ...], models: tuple[Model, ...]) -> Products:
    return Products(names, Finder(models))


def add_version(
    store: Store, model: Model, origin: str = "", data: Spectra | None = None, added: str = ""
) -> Version:
    """As a draft, unless the store has that model. It takes its parent's product and data."""
    content = (store.folder / origin).read_bytes() if origin else packing.packed_model(model)
    packed = packing.packed_spectra(data) if data else None
    with store.writing() as db:
        ancestors = (versions_where(db, "fingerprint = ?", a.parent) for a in model.made.history)
        parent = next((found[0] for found in reversed(list(ancestors)) if found), None)
        digest = packing.keep_file(db, packed) if packed else None
        if known := versions_where(db, "fingerprint = ?", model.fingerprint):
            number = known[0].id
            db.execute(
                "UPDATE versions SET data = coalesce(data, ?) WHERE id = ?", (digest, number)
            )
        else:
            number = db.execute(
                "INSERT INTO versions (product, fingerprint, label, added, origin, model, data) "
                "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                (
                    parent and parent.product,
                    model.fingerprint,
                    storable(_label(model)),
                    added or time_text(),
                    origin,
                    packing.keep_file(db, content),
                    digest or (parent.data if parent else None),
                ),
            ).fetchone()[0]
        if origin:
            db.execute("INSERT OR REPLACE INTO model_paths VALUES (?, ?)", (origin, number))
    return version_of(store, number)


def _label(model: Model) -> str:
    methods = each_once(model.method(target) for target in model.targets)
    return f"{', '.join(map(_with_changes, model.targets))}, by {listed(methods)}"


def _with_changes(target: Target) -> str:
    words = {Correction: "corrected", Relocation: "transferred"}
    changes = each_once(words.get(type(one), "adjusted") for one in target.evidence.changes)
    return f"{target.name} ({listed(changes)})" if changes else target.name
