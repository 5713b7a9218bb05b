"""Learns similarity measures and predicts from cases.

The estimators follow scikit-learn's conventions, and `ccosil.nn` has the losses for PyTorch.
"""

from . import _compatibility  # noqa: F401  (it must precede the extension module)

# isort: split
from . import nn
from ._build_info import VERSION as __version__
from ._estimators import CcosilClassifier, CcosilRegressor, CcosilTransformer
from ._explanations import CitedCase, Explanation
from ._ihc import IhcClassifier
from ._inputs import CcosilWarning

__all__ = [
    "CcosilClassifier",
    "CcosilRegressor",
    "CcosilTransformer",
    "CcosilWarning",
    "CitedCase",
    "Explanation",
    "IhcClassifier",
    "__version__",
    "nn",
]
