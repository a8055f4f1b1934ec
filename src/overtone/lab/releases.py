"""Putting a version in use, and taking it out again. Each takes a name and a reason."""

from overtone.errors import OvertoneError
from overtone.io.names import comparable
from overtone.lab.results import give_product
from overtone.lab.store import Connection, Store, add_to_log, storable
from overtone.lab.versions import (
    DRAFT,
    IN_USE,
    Version,
    outdate_review,
    version_of,
    versions_where,
)


def put_in_use(store: Store, number: int, who: str, reason: str, product: str = "") -> int:
    """Retires the one that it replaces. A draft may be given any product, by name."""
    version_of(store, number)
    with store.writing() as db:
        version = _as_it_is(db, number)
        if version.state == IN_USE:
            raise OvertoneError(f"Version {number} is in use already.")
        if version.product is None or (product and version.state == DRAFT):
            owner = _product_named(db, product)
            db.execute("UPDATE versions SET product = ? WHERE id = ?", (owner, number))
            give_product(db, number, version.product, owner)
            version = _as_it_is(db, number)
        before = versions_where(db, "product = ? AND state = ?", version.product, IN_USE)
        replaced = before[0].id if before else None
        db.execute("UPDATE versions SET replaced = ? WHERE id = ?", (replaced, number))
        instead = f", in place of version {replaced}" if replaced else ""
        return _switch(
            db, version, number, who, f"{version.title} was put in use{instead}.", reason
        )


def take_out_of_use(store: Store, number: int, who: str, reason: str, undo: bool) -> int:
    """With `undo`, the version that it replaced is in use again."""
    version_of(store, number)
    with store.writing() as db:
        version = _as_it_is(db, number)
        if version.state != IN_USE:
            raise OvertoneError(f"Version {number} is not in use now. Load the page again.")
        back = version.replaced if undo else None
        instead = f"version {back} is in use again" if back else "no other took its place"
        return _switch(db, version, back, who, f"{version.title} was retired; {instead}.", reason)


def _as_it_is(db: Connection, number: int) -> Version:
    """Within the transaction, since another browser may have changed it."""
    return versions_where(db, "versions.id = ?", number)[0]


def _switch(
    db: Connection, version: Version, to: int | None, who: str, what: str, reason: str
) -> int:
    if not reason.strip():
        raise OvertoneError("Give a reason, for the log.")
    product = version.product
    db.execute(
        "UPDATE versions SET state = 'retired' WHERE product = ? AND state = 'in use'", [product]
    )
    db.execute("UPDATE versions SET state = 'in use' WHERE id = ?", [to])
    outdate_review(db, product)
    return add_to_log(db, who, what, reason, product)


def _product_named(db: Connection, typed: str) -> int:
    name = " ".join(storable(typed).split())
    if not name:
        raise OvertoneError("Name the product that this model is for, such as Raw milk.")
    db.execute("INSERT OR IGNORE INTO products (name, key) VALUES (?, ?)", (name, comparable(name)))
    return db.execute("SELECT id FROM products WHERE key = ?", (comparable(name),)).fetchone()[0]
