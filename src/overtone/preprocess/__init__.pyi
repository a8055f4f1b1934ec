from .absorbance import Absorbance as Absorbance
from .autoscale import Autoscale as Autoscale
from .baseline import Baseline as Baseline
from .crop import Crop as Crop
from .gap_segment import GapSegment as GapSegment
from .normalise import SNV as SNV, Normalisation as Normalisation
from .orthogonal import EPO as EPO, OPLS as OPLS
from .pca import PCA as PCA
from .resample import Resample as Resample
from .savgol import MovingAverage as MovingAverage, SavitzkyGolay as SavitzkyGolay
from .scans import MeanScans as MeanScans, NoiseFilter as NoiseFilter
from .scatter import EMSC as EMSC, MSC as MSC, Detrend as Detrend
from .splice import Splice as Splice
from .wavelet import WaveletPacket as WaveletPacket
