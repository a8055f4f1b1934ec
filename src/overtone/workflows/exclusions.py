"""Samples that are left out, of every target or of one: `[TARGET:]SAMPLE[: REASON]`."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from overtone.data.spectra import Spectra
from overtone.errors import OvertoneError, suggestion
from overtone.options.base import is_nothing
from overtone.runtime.limits import target_named
from overtone.runtime.scopes import scope_of


@dataclass(frozen=True)
class Exclusion:
    target: str | None  # None for all of them
    sample: str
    reason: str = ""

    @property
    def text(self) -> str:
        """As `--exclude` takes it."""
        scoped = f"{self.target}:{self.sample}" if self.target else self.sample
        return f"{scoped}: {self.reason}" if self.reason else scoped


class Roster:
    """Reads exclusions by the names that the data have, since those may hold any sign."""

    def __init__(self, spectra: Spectra, targets: Collection[str]) -> None:
        self.spectra, self.targets = spectra, targets
        self._spellings: dict[str, list[str]] = {}
        for name in dict.fromkeys(spectra.names):
            self._spellings.setdefault(name.casefold(), []).append(name)

    def exclusions(self, texts: Iterable[str]) -> list[Exclusion]:
        """Each once, with its latest reason, and spelled as the data spell it."""
        found: dict[tuple[str | None, str], Exclusion] = {}
        for one in (one for text in texts for one in self._read(text)):
            if one.reason or (one.target, one.sample) not in found:
                found[one.target, one.sample] = one
        return list(found.values())

    def holds(self, text: str) -> bool:
        """Whether a recorded exclusion is of a sample in these data."""
        return any(one.sample in self._named(one.sample) for one in self._readings(text))

    def reasons(self, texts: Iterable[str], target: str) -> dict[str, str]:
        """The samples that are left out of a target, each with any reason."""
        reasons: dict[str, str] = {}
        for one in self.exclusions(texts):
            if one.target in (None, target):
                reasons[one.sample] = one.reason or reasons.get(one.sample, "")
        return reasons

    def without(self, texts: Iterable[str], target: str) -> tuple[Spectra, dict[str, str]]:
        """The spectra that are left for a target, and the reason for each sample that is not."""
        reasons = self.reasons(texts, target)
        kept = ~self.spectra.table["sample"].isin(reasons).to_numpy()
        if not kept.any():
            raise OvertoneError("Every sample is excluded.")
        return self.spectra if kept.all() else self.spectra[kept], reasons

    def _named(self, name: str) -> list[str]:
        alike = self._spellings.get(name.casefold(), [])
        return [name] if name in alike else alike

    def _readings(self, text: str) -> Iterator[Exclusion]:
        """The whole text as a name comes first, and the shortest name with a reason last."""
        yield Exclusion(None, text)
        target, rest = scope_of(text, self.targets)
        for scope, body in dict.fromkeys([(target, rest), (None, text)]):
            cuts = [found.start() for found in re.finditer(r":\s", body)]
            for cut in [len(body), *reversed(cuts)]:
                yield Exclusion(scope, body[:cut].strip(), " ".join(body[cut + 1 :].split()))

    def _listed(self, text: str) -> list[str]:
        """One name may hold a comma; otherwise commas divide names."""
        return [text] if self._named(text) else [name.strip() for name in text.split(",")]

    def _read(self, text: str) -> list[Exclusion]:
        for one in self._readings(text):
            names = self._listed(one.sample)
            if all(self._named(name) or is_nothing(name) for name in names):
                return [replace(one, sample=own) for name in names for own in self._named(name)]
        target, rest = scope_of(text, self.targets)
        for colon in () if target else re.finditer(":", text):
            if colon.start() and self.holds(text[colon.end() :].strip()):
                target_named(text[: colon.start()], self.targets)
        names = self._listed(re.split(r":\s", rest)[0])
        name = next((name for name in names if not self._named(name)), text)
        known = (own for alike in self._spellings.values() for own in alike)
        raise OvertoneError(f'There is no sample "{name}" to exclude. {suggestion(name, known)}')
