from .elm import ELM as ELM, ELMClassifier as ELMClassifier
from .gp import GP as GP, GPClassifier as GPClassifier
from .graded import GradedPLSDA as GradedPLSDA
from .grnn import GRNN as GRNN, GRNNClassifier as GRNNClassifier
from .lda import LDA as LDA
from .local import LocalPLS as LocalPLS
from .networks import (
    BPANN as BPANN,
    BPNN as BPNN,
    BPANNClassifier as BPANNClassifier,
    BPNNClassifier as BPNNClassifier,
)
from .pcr import PCR as PCR, PCRClassifier as PCRClassifier
from .peak import Peak as Peak
from .pls import PLS as PLS, PLSDA as PLSDA
from .pls2 import PLS2 as PLS2
from .pls_ann import PLSANN as PLSANN, PLSANNClassifier as PLSANNClassifier
from .ridge import (
    LSSVM as LSSVM,
    LSSVMClassifier as LSSVMClassifier,
    Ridge as Ridge,
    RidgeClassifier as RidgeClassifier,
)
from .simca import DDSIMCA as DDSIMCA, SIMCA as SIMCA
from .smlr import SMLR as SMLR, SMLRClassifier as SMLRClassifier
from .svm import SVM as SVM, SVMClassifier as SVMClassifier
