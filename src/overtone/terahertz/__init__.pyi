from .traces import Measurement as Measurement
from .traces import Trace as Trace
