"""The store's tables. Its format is the number of migrations that it has been through.

To change a table, add a script to `MIGRATIONS`. Those that were released must stay as they are.
"""

_FIRST = """
CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL DEFAULT 0  -- counts releases and changes of lab values
);
CREATE TABLE files (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    product INTEGER REFERENCES products,
    state TEXT NOT NULL DEFAULT 'draft' CHECK (state IN ('draft', 'in use', 'retired')),
    fingerprint TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL,
    added TEXT NOT NULL,
    origin TEXT NOT NULL,  -- its first file, from the work folder
    replaced INTEGER REFERENCES versions,  -- to which an undo goes back
    model TEXT NOT NULL REFERENCES files,
    data TEXT REFERENCES files  -- its calibration's spectra and lab values
);
CREATE UNIQUE INDEX one_in_use ON versions (product) WHERE state = 'in use';
CREATE TABLE model_paths (
    path TEXT PRIMARY KEY,
    version INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE
);

CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    place INTEGER NOT NULL UNIQUE,  -- in time: its minute, and then its id
    batch INTEGER NOT NULL,  -- the first of those that were stored with it
    product INTEGER REFERENCES products,
    version INTEGER REFERENCES versions,
    standing TEXT NOT NULL,  -- that version's state at the time
    sample TEXT NOT NULL,
    key TEXT NOT NULL,
    file TEXT NOT NULL,
    measured TEXT NOT NULL,
    source TEXT NOT NULL,
    mark TEXT NOT NULL,
    token TEXT UNIQUE,  -- by which a watch knows it again
    replies TEXT NOT NULL,
    facts TEXT NOT NULL
);
CREATE INDEX by_product ON results (product, place);
CREATE INDEX by_mark ON results (mark, place);
CREATE INDEX by_product_and_mark ON results (product, mark, place);
CREATE INDEX by_version ON results (version, place);
CREATE INDEX by_name ON results (key, place);
CREATE INDEX by_batch ON results (batch, place);
CREATE INDEX by_source ON results (source, id);
CREATE TABLE batch_notes (batch INTEGER, note TEXT, PRIMARY KEY (batch, note));
CREATE VIRTUAL TABLE words USING fts5 (sample, file, tags, content='', tokenize='trigram');

CREATE TABLE axes (id INTEGER PRIMARY KEY, digest TEXT UNIQUE, unit TEXT, signal TEXT, axis BLOB);
CREATE TABLE scans (
    result INTEGER PRIMARY KEY REFERENCES results,
    axis INTEGER NOT NULL REFERENCES axes,
    points BLOB NOT NULL
);
CREATE TABLE lab_values (
    result INTEGER NOT NULL REFERENCES results,
    name TEXT NOT NULL,
    value NOT NULL,
    product INTEGER NOT NULL REFERENCES products,
    PRIMARY KEY (result, name)
);
CREATE INDEX analysed ON lab_values (product, result);
CREATE TABLE reviews (
    version INTEGER PRIMARY KEY REFERENCES versions ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    newest INTEGER NOT NULL,
    review TEXT NOT NULL,
    plots TEXT NOT NULL
);

CREATE TABLE runs (number INTEGER PRIMARY KEY, is_adopted INTEGER NOT NULL DEFAULT 0);
CREATE TABLE watches (folder TEXT PRIMARY KEY, product INTEGER REFERENCES products);
CREATE TABLE watched_files (path TEXT, written TEXT, PRIMARY KEY (path, written)) WITHOUT ROWID;

CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    who TEXT NOT NULL,
    what TEXT NOT NULL,
    reason TEXT NOT NULL,
    product INTEGER REFERENCES products
);
CREATE INDEX log_by_product ON log (product);
CREATE TRIGGER log_is_not_changed BEFORE UPDATE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is only added to'); END;
CREATE TRIGGER log_is_not_cut BEFORE DELETE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is only added to'); END;
"""

MIGRATIONS = [_FIRST]
