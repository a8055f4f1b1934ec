from . import methods as methods
from . import models as models
from . import preprocess as preprocess
from . import selection as selection
from . import terahertz as terahertz
from .data.spectra import Spectra as Spectra
from .errors import OvertoneError as OvertoneError
from .io.reading import read as read
from .io.reading import read_chunks as read_chunks
from .io.writing import write as write
from .runtime.model import Model as Model
from .runtime.model_file import load as load
from .workflows.calibrate import calibrate as calibrate
from .workflows.calibration import Calibration as Calibration
from .workflows.compare import compare as compare
from .workflows.cube import predict_cube as predict_cube
from .workflows.example import example as example
from .workflows.explore import explore as explore
from .workflows.monitor import monitor as monitor
from .workflows.predict import predict_pieces as predict_pieces
from .workflows.thz import thz as thz
from .workflows.transfer import transfer as transfer
from .workflows.validate import validate as validate

__version__: str
