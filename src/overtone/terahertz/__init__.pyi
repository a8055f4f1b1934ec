from .traces import Measurement as Measurement, Trace as Trace
