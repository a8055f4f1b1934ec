from . import (
    lab as lab,
    methods as methods,
    models as models,
    preprocess as preprocess,
    selection as selection,
    terahertz as terahertz,
)
from .api.calibration import Calibration as Calibration, calibrate as calibrate
from .api.comparison import Comparison as Comparison, compare as compare
from .api.cube import CubeMap as CubeMap, predict_cube as predict_cube
from .api.exploration import Exploration as Exploration, explore as explore
from .api.terahertz import TerahertzResult as TerahertzResult, thz as thz
from .api.transferring import Transfer as Transfer, transfer as transfer
from .api.upkeep import (
    Monitoring as Monitoring,
    Monitorings as Monitorings,
    Validation as Validation,
    Validations as Validations,
    monitor as monitor,
    validate as validate,
)
from .assessment.permutation import Permutation as Permutation
from .data.spectra import Spectra as Spectra
from .errors import OvertoneError as OvertoneError
from .io.reading import read as read, read_chunks as read_chunks
from .io.writing import write as write
from .options.recipe import Recipe as Recipe
from .present.figure import Figure as Figure
from .runtime.folder import load_products as load_products
from .runtime.loading import load as load
from .runtime.model import Model as Model
from .workflows.diagnostics import Diagnostics as Diagnostics
from .workflows.example import example as example
from .workflows.export import export as export
from .workflows.predict import predict_pieces as predict_pieces
from .workflows.reading_traces import read_traces as read_traces

__version__: str
