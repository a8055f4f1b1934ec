"""Steps that predict. Each has one form for quantities and one for classes."""

from overtone.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "elm": ["ELM", "ELMClassifier"],
        "gp": ["GP", "GPClassifier"],
        "graded": ["GradedPLSDA"],
        "grnn": ["GRNN", "GRNNClassifier"],
        "networks": ["BPANN", "BPNN", "BPANNClassifier", "BPNNClassifier"],
        "pcr": ["PCR", "PCRClassifier"],
        "peak": ["Peak"],
        "pls": ["PLS", "PLSDA"],
        "pls_ann": ["PLSANN", "PLSANNClassifier"],
        "ridge": ["LSSVM", "LSSVMClassifier", "Ridge", "RidgeClassifier"],
        "simca": ["DDSIMCA"],
        "smlr": ["SMLR", "SMLRClassifier"],
        "svm": ["SVM", "SVMClassifier"],
    },
)
