from .auto import Auto as Auto
from .auto import AutoClassifier as AutoClassifier
from .building import build as build
from .chain import Chain as Chain
from .chain import Search as Search
from .table import NAMED_CHAINS as NAMED_CHAINS
from .table import STEPS as STEPS
