from .auto import Auto as Auto, AutoClassifier as AutoClassifier
from .building import build as build
from .chain import Chain as Chain, Search as Search
from .table import NAMED_CHAINS as NAMED_CHAINS, STEPS as STEPS
