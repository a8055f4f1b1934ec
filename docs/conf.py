"""The manual as a site: `python3 run.py sphinx-build -W docs build/manual`."""

import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path

from sphinx.util.logging import getLogger

import overtone

project, release = "Overtone", overtone.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title = "furo", f"Overtone {release}"
html_show_copyright = html_copy_source = smartquotes = False
default_role = "literal"
highlight_language = "none"
myst_heading_anchors = 4
autodoc_typehints = "none"  # docstrings give the types, with their shapes
autodoc_member_order = "bysource"
napoleon_google_docstring = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

README = Path(__file__).parents[1] / "README.md"


def public_names(module_name):
    module = import_module(module_name)
    found = {name: getattr(module, name) for name in module.__all__}
    return {name: one for name, one in found.items() if callable(one)}


def members_of(kind):
    """The methods and properties that it has from Overtone, and not from a library."""
    kinds = (property, cached_property, classmethod, staticmethod, type(members_of))
    own = (base for base in kind.__mro__ if base.__module__.startswith("overtone"))
    found = (name for base in own for name, one in vars(base).items() if isinstance(one, kinds))
    return sorted({name for name in found if not name.startswith("_")})


def gaps_in(name, thing):
    """What a public function's or class's docstrings leave out."""
    # A dataclass with none is given its signature, and a subclass must not borrow its parent's.
    text = thing.__doc__ or ""
    if not text.strip() or text.startswith(f"{thing.__name__}("):
        return [f"{name} has no docstring"]
    if inspect.isclass(thing):
        wanted = [one.name for one in fields(thing)] if is_dataclass(thing) else []
        bare = [one for one in _shown(thing) if not _has_docstring(thing, one)]
    else:
        wanted, bare = list(inspect.signature(thing).parameters), []
    entries = re.findall(r"^ *(\w+(?:, \w+)*)(?: :.*)?$", text, re.MULTILINE)
    described = {one for entry in entries for one in entry.split(", ")}
    return [f"{name}.{one} has no docstring" for one in bare] + [
        f"{name} does not describe {one}" for one in wanted if one not in described
    ]


def _has_docstring(kind, name):
    """Its own, or that of the method which it overrides."""
    return any(getattr(base, name).__doc__ for base in kind.__mro__ if name in vars(base))


def reference_of(match):
    """Every public name of a module. The steps share their methods, so those stand only once."""
    module, lines = match[1], ["```{eval-rst}", f".. py:currentmodule:: {match[1]}"]
    for name, thing in sorted(public_names(module).items(), key=lambda pair: pair[0].swapcase()):
        for gap in gaps_in(f"{module}.{name}", thing):
            getLogger(__name__).warning(gap)
        lines += ["", f".. auto{'class' if inspect.isclass(thing) else 'function'}:: {name}"]
        if inspect.isclass(thing) and (shown := _shown(thing)):
            lines += [f"   :members: {', '.join(shown)}"]
    return "\n".join([*lines, "```"])


def _shown(kind):
    bases = public_names("overtone.estimator").values()
    parents = [base for base in bases if base is not kind and issubclass(kind, base)]
    shared = {name for base in parents for name in members_of(base)}
    # A fitted attribute is in the class's own docstring.
    return [name for name in members_of(kind) if name not in shared and not name.endswith("_")]


def fill_in(app, page, source):
    text = re.sub(r"<!-- every name in (\S+) -->", reference_of, source[0])
    if page == "index":
        front = re.sub(r"\]\((?!\w+:|#)", "](../", README.read_text("utf-8"))
        text = front.replace("](../docs/", "](") + text
    source[0] = text


def keep_underscores(app, what, name, thing, options, lines):
    """To reStructuredText, a fitted attribute's name is a link, unless it is in backticks."""
    lines[:] = [
        re.sub(r"(`+[^`]*`+_?)|(?<=[^\W_])_(?!\w)", lambda m: m[1] or r"\_", x) for x in lines
    ]


def keep_colons(app, what, name, thing, options, lines):
    """Napoleon would take what comes before a property's first colon for its type."""
    if what in ("property", "attribute") and lines:
        lines[0] = f": {lines[0]}"


def setup(app):
    app.connect("autodoc-process-docstring", keep_colons, priority=100)
    app.connect("autodoc-process-docstring", keep_underscores, priority=900)
    app.connect("source-read", fill_in)
    # These pages are made of more than their own files, so every build reads them again.
    app.connect("env-get-outdated", lambda *_: ["index", "api", "api-steps"])
