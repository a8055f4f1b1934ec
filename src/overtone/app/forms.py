"""What each form holds. A field is named as the option and the argument that it becomes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _split(given: list[str]) -> list[str]:
    return [part.strip() for text in given for part in text.split(";") if part.strip()]


Several = Annotated[list[str], BeforeValidator(_split)]  # typed with semicolons between them


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these fields that were filled in."""
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}


class Reading(Form):
    """How spectra are read. A field's description is its label."""

    where: Several = Field([], description="Use only these rows", examples=["set=cal"])
    scan_pattern: str | None = Field(
        None, description="The ending that counts scans", examples=[r"_\d+"]
    )
    replicates: Literal["mean"] | None = Field(None, description="Repeat analyses")
    censored: Literal["omit", "half"] | None = Field(None, description="Values such as <0.5")
    dataset: str | None = Field(None, description="The sheet or data set")
    layout: Literal["rows", "columns"] | None = Field(None, description="Spectra run along")
    date_order: Literal["day-first", "month-first"] | None = Field(None, description="Dates")
    unit: Literal["nm", "cm-1", "THz", "channels"] | None = Field(None, description="Axis unit")
    signal: str | None = Field(None, description="The spectra hold", examples=["absorbance"])


class Read(Reading):
    example: bool = False
    again: int | None = Field(None, description="An earlier run, for the files that are not sent.")


class Study(Form):
    """What calibrating and comparing share."""

    spectra: int = Field(description="The number of the run that read them.")
    target: list[str] = []
    method: list[str] = []
    test: str | None = Field(None, pattern=r"^(ks|random|last):[\d.]+$|=")  # never a file
    group: str | None = None
    cv: int | Literal["loo"] | None = None
    classes: bool | None = None
    mean_scans: bool = False
    exclude: list[str] = []
    seed: int = Field(0, ge=0, lt=2**32)


class Calibrate(Study):
    target_unit: Several = []
    spec: Several = []
    authentic: str | None = None
    period: str | None = None


class Compare(Study):
    paper: str | None = None
    differentiated: bool = False


class Use(Reading):
    """What the forms that take a model share."""

    model: str | None = Field(None, description="Its path in the work folder, unless it is sent.")


class Predict(Use):
    per_scan: bool = False
    force: bool = False


class Validate(Use):
    target: str | None = None
    max_error: float | None = None
    lab_error: float | None = None
    correct: Literal["bias", "slope"] | None = None


class Monitor(Use):
    target: str | None = None
    time: str | None = None


class Transfer(Use):
    pass
