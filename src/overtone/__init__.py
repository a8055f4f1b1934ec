"""Calibrations for food labs, from NIR, Vis/NIR and terahertz spectra."""

from overtone.lazy import exports

__version__ = "0.1.0"

__getattr__, __all__ = exports(
    __name__,
    {
        "errors": ["OvertoneError"],
        "io.reading": ["read", "read_chunks"],
        "io.writing": ["write"],
        "runtime.model": ["Model"],
        "runtime.model_file": ["load"],
        "spectra": ["Spectra"],
        "workflows.calibrate": ["calibrate"],
        "workflows.calibration": ["Calibration"],
        "workflows.compare": ["compare"],
        "workflows.thz": ["thz"],
        "workflows.explore": ["explore"],
        "workflows.monitor": ["monitor"],
        "workflows.transfer": ["transfer"],
        "workflows.validate": ["validate"],
        "workflows.cube": ["predict_cube"],
        "workflows.predict": ["predict_pieces"],
        "workflows.example": ["example"],
    },
)
