from .anova import ANOVA as ANOVA
from .cars import CARS as CARS
from .firefly import Firefly as Firefly
from .importance import UVE as UVE, VIP as VIP
from .intervals import IPLS as IPLS, SiPLS as SiPLS
from .spa import SPA as SPA
