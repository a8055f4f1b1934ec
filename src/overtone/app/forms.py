"""The app's forms. Their fields are the library's options, less those that name a file."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from starlette.datastructures import FormData

from overtone.errors import OvertoneError
from overtone.options.base import Entered, Option, Options, apart
from overtone.options.recipe import Contest, Design
from overtone.runtime.record import Json
from overtone.runtime.scopes import is_scoped
from overtone.web.uploads import FILES_SCHEMA

Form = dict[str, Entered]  # what was filled in, by the names of the fields
Wanted = TypeVar("Wanted", bound=Options)

# The fields that are the app's own are text, but for these. The numbers are those of earlier runs.
_OWN_FIELDS: dict[str, type] = {"spectra": int, "again": int, "example": bool}
# A scheduler's answers are run as code, so whoever can reach a page must not choose it.
NOT_OFFERED = ("cluster",)
_TICKED_OFF = ("false", "off", "0", "no")


def form_fields(kinds: Iterable[type[Options]]) -> dict[str, Option]:
    """By their names, which are those of the command's options. A file has to be sent."""
    options = (one for kind in kinds for one in kind.options() if one.metavar != "FILE")
    return {one.field: one for one in options if one.name not in NOT_OFFERED}


def entered(sent: FormData, kinds: Sequence[type[Options]], own: Iterable[str]) -> Form:
    """The fields that are not empty. It refuses values that the options do not take."""
    types = {name: _OWN_FIELDS.get(name, str) for name in own} | {
        name: one.kind for name, one in form_fields(kinds).items()
    }
    form: Form = {}
    for name, kind in types.items():
        texts = [one.strip() for one in sent.getlist(name) if isinstance(one, str) and one.strip()]
        if not texts:
            continue
        if kind is bool:
            form[name] = texts[-1].lower() not in _TICKED_OFF
        elif kind is int and texts[-1].isdecimal():
            form[name] = int(texts[-1])
        elif kind is not tuple and len(texts) == 1:
            form[name] = texts[0]
        elif kind is not tuple and name == "method":
            form[name] = _methods(texts)
        else:
            form[name] = texts
    for options in kinds:
        options_from(options, form)
    return form


def _methods(texts: list[str]) -> Entered:
    """A chain of the user's own comes after the list's choice. Any for one target are kept too."""
    own = [text for text in texts if is_scoped(text)]
    for_all = [text for text in texts if text not in own][-1:]
    return [*for_all, *own] if own else for_all[0]


def options_from(kind: type[Wanted], form: Form) -> Wanted:
    """The options that a form gives."""
    given: dict[str, object] = {}
    for name, one in form_fields([kind]).items():
        value = form.get(name)
        is_picked = name == "exclude" and issubclass(kind, Design)  # whose reasons are free text
        if one.kind is tuple and name != "target" and not is_picked:
            value = list(filter(None, apart(texts_of(value))))  # typed between semicolons
        given[one.name] = value
    if issubclass(kind, Contest):  # its form is also that of a calibration
        targets, methods = texts_of(form.get("target")), apart(texts_of(form.get("method")))
        given["target"] = form.get("on") or next(iter(targets), None)
        given["methods"] = [chain for chain in methods if chain and not is_scoped(chain)]
    if thickness := given.get("thickness"):
        given["thickness"] = _millimetres(str(thickness))
    test = given.get("test")
    if isinstance(test, str) and (Path(test).exists() or not re.search(r"^\w+:[\d.]+$|=", test)):
        raise OvertoneError(
            "`--test` takes COLUMN=VALUE or a rule such as ks:0.25 here. Drop a file in its box."
        )
    return kind(**given)


def texts_of(value: Entered | None) -> list[str]:
    return value if isinstance(value, list) else [] if value is None else [str(value)]


def _millimetres(text: str) -> float:
    """Any other text would be taken for a path on this computer."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise OvertoneError("`--thickness` takes a number here. Drop a table in its box.") from None


def form_schema(kinds: Iterable[type[Options]], own: Iterable[str], files: Iterable[str]) -> Json:
    """For OpenAPI."""
    types = {bool: "boolean", int: "integer", float: "number", tuple: "array", str: "string"}
    properties: Json = {name: {"type": types[_OWN_FIELDS.get(name, str)]} for name in own}
    for name, one in form_fields(kinds).items():
        properties[name] = {"type": types[one.kind], "description": one.description}
        if one.kind is tuple:
            properties[name]["items"] = {"type": "string"}
    return {"type": "object", "properties": properties | dict.fromkeys(files, FILES_SCHEMA)}
