from . import (
    methods as methods,
    models as models,
    preprocess as preprocess,
    selection as selection,
    terahertz as terahertz,
)
from .api.calibration import Calibration as Calibration, calibrate as calibrate
from .api.comparison import compare as compare
from .api.cube import predict_cube as predict_cube
from .api.exploration import explore as explore
from .api.terahertz import thz as thz
from .api.upkeep import monitor as monitor, transfer as transfer, validate as validate
from .data.spectra import Spectra as Spectra
from .errors import OvertoneError as OvertoneError
from .io.reading import read as read, read_chunks as read_chunks
from .io.writing import write as write
from .options.recipe import Recipe as Recipe
from .runtime.folder import load_products as load_products
from .runtime.loading import load as load
from .runtime.model import Model as Model
from .workflows.example import example as example
from .workflows.export import export as export
from .workflows.predict import predict_pieces as predict_pieces
from .workflows.reading_traces import read_traces as read_traces

__version__: str
