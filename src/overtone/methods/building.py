"""From a chain's text to an estimator."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import is_dataclass
from importlib import import_module
from itertools import product, zip_longest
from math import prod
from typing import Any, cast

from overtone.errors import OvertoneError, suggestion
from overtone.estimator import Step
from overtone.estimator.foreign import as_step, can_predict
from overtone.estimator.settings import check_settings
from overtone.methods.chain import Chain, Search
from overtone.methods.composite import blaming
from overtone.methods.objects import is_all_text, member_text, members_in, supplied
from overtone.methods.plugins import plugin_class, plugins, step_row
from overtone.methods.syntax import Call, Choice, Links, parse, spell
from overtone.methods.table import ALIASES, DEFAULT, DEFAULT_ONE_CLASS, NAMED_CHAINS, STEPS

MOST_CANDIDATES = 1000
_NEED_SCANS = frozenset(["noise-filter", "epo"])


def build(chain: str, *, classes: bool | None = None, seed: int = 0) -> Chain:
    """The unfitted estimator for a chain.

    Parameters
    ----------
    chain : str
        Such as "snv+savgol(window=7|11,deriv=1)+pls".
    classes : bool or None, default=None
        True makes a classifier, also of labels that are numbers. By default the model tells, if it
        is only for classes, and otherwise `fit` takes text as classes.
    seed : int, default=0
        For every step that takes a `random_state`.

    Returns
    -------
    Chain
        A scikit-learn estimator.
    """
    if members := members_in(chain):
        of_objects = _of_members(members, bool(classes), seed)  # which refuses what does not suit
        if not is_all_text(chain):
            return of_objects
    links = _expand_chain(chain)
    if _candidate_count(links) > MOST_CANDIDATES:
        raise OvertoneError(f'"{chain}" has over {MOST_CANDIDATES} variants. Offer fewer choices.')
    if classes is None:
        classes = not all(step_row(name).takes_quantities for name in _names(links))
    candidates = list(dict.fromkeys(_candidates(links)))
    for calls in candidates:
        _check_order(calls)

    def steps(calls: tuple[Call, ...]) -> list[tuple[str, Step]]:
        return [(str(call), _step(call, classes, seed)) for call in calls]

    if len(candidates) == 1:
        return Chain(steps(candidates[0]))
    # Preprocessing that every candidate starts with stays outside the search, to be done once.
    shared = 0
    while len({calls[shared] for calls in candidates}) == 1 and _prepares(candidates[0][shared]):
        shared += 1
    search = Search([Chain(steps(calls[shared:])) for calls in candidates], random_state=seed)
    return Chain([*steps(candidates[0][:shared]), ("search", search)])


def expanded(chain: object, *, one_class: bool = False) -> str:
    """The chain, or the default one, with its names written out and the model that it implies."""
    default, model = (DEFAULT_ONE_CLASS, "dd-simca") if one_class else (DEFAULT, "pls")
    if members := members_in(chain):
        return supplied(members if can_predict(members[-1]) else [*members, model])
    return spell(_expand_chain(str(chain or default), model))


def preceded(step: str, chain: object) -> str:
    """The chain with one more step at its start."""
    return supplied([step, *members]) if (members := members_in(chain)) else f"{step}+{chain}"


def with_mean_scans(chain: str) -> str:
    """The chain with `mean-scans` first, or after the steps that have to see the scans."""
    if members := members_in(chain):
        if _places(members, "mean-scans"):
            return chain
        place = max((at + 1 for one in _NEED_SCANS for at in _places(members, one)), default=0)
        return supplied([*members[:place], "mean-scans", *members[place:]])
    links = _expand_chain(chain)
    if "mean-scans" in _names(links):
        return spell(links)
    filters = [place + 1 for place, link in enumerate(links) if _NEED_SCANS & _names((link,))]
    place = max(filters, default=0)
    if place == len(links):
        raise OvertoneError(f"Write mean-scans into {chain}, after each noise-filter or epo.")
    return spell((*links[:place], Call("mean-scans"), *links[place:]))


def for_single_scans(chain: str) -> str:
    """The chain, less the step that cannot run without repeat scans."""
    if members := members_in(chain):
        filters = _places(members, "noise-filter")
        return supplied(one for place, one in enumerate(members) if place not in filters)
    return spell(_without(_expand_chain(chain), frozenset(["noise-filter"])))


def step_class(name: str, classes: bool = False) -> Any:
    """The estimator in a row of the table."""
    if name not in STEPS:
        return plugin_class(name)
    row = STEPS[name]
    path = row.classifier if classes and row.predicts else row.path
    if path is None or not (classes or row.takes_quantities):
        raise OvertoneError(f"{_meaningless(name, classes)} Choose another model.")
    package, _, class_name = path.rpartition(".")
    return getattr(import_module(f"overtone.{package}"), class_name)


def _places(members: list[Any], name: str) -> list[int]:
    return [at for at, one in enumerate(members) if member_text(one).partition("(")[0] == name]


def _of_members(members: list[Any], classes: bool, seed: int) -> Chain:
    steps = []
    for place, member in enumerate(members, start=1):
        text = member_text(member)
        if isinstance(member, str):
            steps.append((text, _step(cast(Call, _expand_chain(text)[0]), classes, seed)))
            continue
        with blaming(text):
            step = as_step(member, is_model=place == len(members), classes=classes, seed=seed)
        steps.append((text, step))
    return Chain(steps)


def _meaningless(name: str, classes: bool) -> str:
    return f"{name} has no meaning for {'classes' if classes else 'a quantity'}."


def _prepares(call: Call) -> bool:
    return step_row(call.name).package == "preprocess"


def _expand_chain(chain: str, model: str = "pls") -> Links:
    if given := re.search(r"<\w+\(.*\)>", chain):
        raise OvertoneError(
            f"The step {given[0]} was an object in Python, which text cannot build. Give "
            "`--method` again."
        )
    links = _expand(parse(chain), frozenset())
    if not any(step_row(name).predicts for name in _names(links)):
        links += (Call(model),)
    return links


def _names(links: Links) -> set[str]:
    names: set[str] = set()
    for link in links:
        names |= {link.name} if isinstance(link, Call) else _names(sum(link.options, ()))
    return names


def _expand(links: Links, before: frozenset[str]) -> Links:
    result: Links = ()
    for link in links:
        present = before | _names(result)
        if isinstance(link, Choice):
            result += (Choice(tuple(_expand(option, present) for option in link.options)),)
        elif link.name in NAMED_CHAINS:
            result += _named_chain(link, present)
        elif link != Call("none"):
            result += (
                _with_named_settings(Call(ALIASES.get(link.name, link.name), link.settings)),
            )
    return result


def _named_chain(call: Call, present: frozenset[str]) -> Links:
    """Its steps, less those that the chain already has."""
    text = NAMED_CHAINS[call.name].chain
    if call.settings:
        raise OvertoneError(f"{call.name} stands for {text}. To give settings, write that out.")
    return _without(_expand(parse(text), present), present)


def _without(links: Links, names: frozenset[str]) -> Links:
    kept: Links = ()
    for link in links:
        if isinstance(link, Choice):
            options = tuple(dict.fromkeys(_without(option, names) for option in link.options))
            kept += (Choice(options),) if len(options) > 1 else options[0]
        elif link.name not in names:
            kept += (link,)
    return kept


def _with_named_settings(call: Call) -> Call:
    if call.name not in STEPS and call.name not in plugins():
        known = suggestion(call.name, [*STEPS, *NAMED_CHAINS, *plugins()])
        raise OvertoneError(f'There is no step "{call.name}". {known}')
    if not call.settings:
        return call
    row = step_row(call.name)
    forms = [
        classes for classes, has in ((False, row.takes_quantities), (True, row.classifier)) if has
    ]
    members = [one for form in forms for one in _parameters(step_class(call.name, form)).values()]
    known_keys = list(dict.fromkeys(m.name for m in sorted(members, key=lambda m: m.kind)))
    in_order = zip_longest(call.settings, known_keys[: len(call.settings)], fillvalue="")
    spelled = {key.lower(): key for key in known_keys}  # a plug-in's may be C
    keys = [spelled.get(given[0], given[0]) or by_place for given, by_place in in_order]
    for key in keys:
        if key not in known_keys:
            raise OvertoneError(
                f'{call.name} has no setting "{key}". {suggestion(key, known_keys)}'
            )
        if keys.count(key) > 1:
            raise OvertoneError(f"{call.name} is given {key} twice. Name each setting once.")
    return Call(call.name, tuple(zip(keys, (values for _, values in call.settings), strict=True)))


def _parameters(kind: type) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(kind).parameters


def _candidate_count(links: Links) -> int:
    return prod(
        sum(map(_candidate_count, link.options))
        if isinstance(link, Choice)
        else prod(len(values) for _, values in link.settings)
        for link in links
    )


def _candidates(links: Links) -> list[tuple[Call, ...]]:
    def variants(link: Call | Choice) -> list[tuple[Call, ...]]:
        if isinstance(link, Choice):
            return [calls for option in link.options for calls in _candidates(option)]
        single = [[(key, (value,)) for value in values] for key, values in link.settings]
        return [(Call(link.name, settings),) for settings in product(*single)]

    return [sum(parts, ()) for parts in product(*map(variants, links))]


def _check_order(calls: tuple[Call, ...]) -> None:
    if [call for call in calls if step_row(call.name).predicts] != list(calls[-1:]) or not calls:
        raise OvertoneError(f"{spell(calls)} must have one model, such as pls, as its last step.")


def _step(call: Call, classes: bool, seed: int) -> Step:
    kind, settings = step_class(call.name, classes), {key: only for key, (only,) in call.settings}
    keys = list(_parameters(kind))
    with blaming(str(call)):
        if unknown := sorted(settings.keys() - keys):
            raise OvertoneError(_meaningless(unknown[0], classes))
        needed = [key for key, one in _parameters(kind).items() if _is_needed(one)]
        if missing := [key for key in needed if key not in settings]:
            raise OvertoneError(f"It needs a value for {missing[0]}.")
        step = kind(**({"random_state": seed} if "random_state" in keys else {}) | settings)
        if is_dataclass(step):
            check_settings(step)
        if call.name in STEPS:
            return cast(Step, step)
        return as_step(step, is_model=hasattr(step, "predict"), classes=classes, seed=seed)


def _is_needed(parameter: inspect.Parameter) -> bool:
    is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not is_variadic
