"""CP, Tucker and block-term decompositions of large tensors, on one process or under MPI.

>>> model = tenfold.cp(X, rank=5)
>>> weights, factors = model
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tenfold._archives import archive
    from tenfold._fits import btd, choose_rank, coupled, cp, ll1, parafac2, tucker
    from tenfold._library import TenfoldWarning
    from tenfold._models import BlockTermModel, CoupledModel, CPModel, Model, Parafac2Model, TuckerModel, load
    from tenfold._tensors import Entries

__all__ = [
    "BlockTermModel",
    "CPModel",
    "CoupledModel",
    "Entries",
    "Model",
    "Parafac2Model",
    "TenfoldWarning",
    "TuckerModel",
    "archive",
    "btd",
    "choose_rank",
    "coupled",
    "cp",
    "ll1",
    "load",
    "parafac2",
    "tucker",
]


def __getattr__(name: str) -> Any:
    """The C library is loaded on first use, since tenfold.plot draws most models without it."""
    if name in (*__all__, "__version__"):
        for module in "_library", "_tensors", "_models", "_fits", "_archives":
            if name in (contents := vars(import_module(f"tenfold.{module}"))):
                return contents[name]
    raise AttributeError(f"module 'tenfold' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
