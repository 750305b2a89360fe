"""The decompositions."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any, cast

from tenfold._contexts import Communicator, check_same_mpi, context_for, is_root, together
from tenfold._declarations import KIND_NAMES
from tenfold._library import Handle, Summary, call, call_for_report, warn
from tenfold._models import (
    BlockTermModel,
    CoupledModel,
    CPModel,
    Model,
    Parafac2Model,
    TuckerModel,
    adopt,
    file_of,
    handle_in,
    load,
    model_of_arrays,
)
from tenfold._options import make_options, takes_options_of
from tenfold._parts import prepare_data
from tenfold._progress import someone_watches, watching
from tenfold._tensors import Files

SHARED_HELP = """Parameters
----------
X : array, masked array, xarray or pandas object, sparse array, Entries, path or list of paths
    NaN and masked entries are missing. It is never changed.
init : Model, or a start's name or file
    TensorLy's (weights, factors) and (core, factors) count as models.
weights : array, xarray object or path
    How much each entry counts. It broadcasts against X.
comm : mpi4py communicator
    All its processes make the call, and all get the whole model.
offsets : list of int
    With `comm` and `shape`: X is this process's block, and starts there.
progress : bool
    Whether long work shows a bar. By default it does in a terminal or a notebook."""


def take_start(kind: str, keywords: Summary) -> tuple[Model | None, Model | None]:
    """The start that is no file or word, and the model whose factors are kept, which says how gaps are marked."""
    given = keywords.get("init")
    keeps_factors = keywords.get("fix") is not None
    if given is None or isinstance(given, str | os.PathLike):
        return None, load(given) if given and keeps_factors and os.path.isfile(given) else None
    if not isinstance(given, Model) and kind in ("coupled", "parafac2"):
        raise ValueError(f"init must be a {kind} model, its file, or a start's name")
    if not isinstance(given, Model) and not (isinstance(given, Iterable) and len(given := tuple(given)) == 2):
        raise ValueError("init must be a model, its file, a start's name, or a pair such as (weights, factors)")
    start = given if isinstance(given, Model) else model_of_arrays(kind, *given)
    del keywords["init"]
    return start, start if keeps_factors else None


def read_to_fit(
    files: Files, kind: str, keywords: Summary, start: Model | None, context: Handle, comm: Communicator, tensor: Handle
) -> None:
    """The library plans the fit as it reads, for which it takes the start as a file."""
    with ExitStack() as held:
        init = {} if start is None else {"init": held.enter_context(file_of(start, comm))}
        options = held.enter_context(make_options(keywords | init))
        call("tensor_read_to_fit", context, files.count, files.paths, KIND_NAMES.index(kind), options, tensor.out)


def fit(
    command: str, X: Any, keywords: Summary, comm: Communicator, offsets: Sequence[int] | None, progress: bool | None
) -> Model:
    kind = "cp" if command == "rank" else command
    sized_kind = keywords.get("kind") or kind
    check_same_mpi(comm)
    with together(comm):
        start, kept = take_start(kind, keywords)
    shows_bar = is_root(comm) and (someone_watches() if progress is None else progress)
    with ExitStack() as held:
        argument = held.enter_context(prepare_data(command, sized_kind, X, keywords, comm, offsets, kept))
        context = held.enter_context(context_for(comm, keywords.get("threads")))
        options = held.enter_context(make_options(keywords))
        start_handle = held.enter_context(handle_in(start, context, comm)) if start is not None else None
        fitted = held.enter_context(Handle("model"))
        with watching(context, shows_bar), Handle("tensor") as tensor:
            if isinstance(argument, Files):
                read_to_fit(argument, kind, keywords, start, context, comm, tensor)
            else:
                argument.hand_over(context, comm, options, tensor)
            call("tensor_allow_overwrite", tensor)
            if command == "rank":
                summary = call_for_report("choose_rank", tensor, options, fitted.out)
            else:
                summary = call_for_report(
                    "decompose", tensor, KIND_NAMES.index(kind), options, start_handle, fitted.out
                )
        if summary["stop"] == "signal":
            raise KeyboardInterrupt("on another process")
        model = adopt(fitted, context, comm)
    if is_root(comm):
        warn(summary, stacklevel=3)
    return model


@takes_options_of("cp", SHARED_HELP)
def cp(
    X: Any,
    rank: int,
    *,
    comm: Communicator = None,
    offsets: Sequence[int] | None = None,
    progress: bool | None = None,
    **options: Any,
) -> CPModel:
    """Fits a sum of `rank` outer products, also known as PARAFAC."""
    return cast(CPModel, fit("cp", X, {"rank": rank, **options}, comm, offsets, progress))


@takes_options_of("rank", SHARED_HELP)
def choose_rank(
    X: Any,
    max_rank: int,
    *,
    comm: Communicator = None,
    offsets: Sequence[int] | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Any:
    """Fits models up to `max_rank`, and returns the suggested one. Its summary has the "candidates"."""
    if not isinstance(options.get("init", ""), str | None):
        raise ValueError("choose_rank fits many ranks, so it cannot start from a model")
    return fit("rank", X, {"max_rank": max_rank, **options}, comm, offsets, progress)


@takes_options_of("tucker", SHARED_HELP)
def tucker(
    X: Any,
    ranks: Sequence[int] | None = None,
    *,
    comm: Communicator = None,
    offsets: Sequence[int] | None = None,
    progress: bool | None = None,
    **options: Any,
) -> TuckerModel:
    """Fits a core of the shape `ranks` between a factor for each mode, or with `error` the smallest that meets it."""
    return cast(TuckerModel, fit("tucker", X, {"ranks": ranks, **options}, comm, offsets, progress))


@takes_options_of("btd", SHARED_HELP)
def btd(
    X: Any,
    blocks: Sequence[Sequence[int]],
    *,
    comm: Communicator = None,
    offsets: Sequence[int] | None = None,
    progress: bool | None = None,
    **options: Any,
) -> BlockTermModel:
    """Fits a sum of Tucker terms, whose cores have the shapes in `blocks`."""
    return cast(BlockTermModel, fit("btd", X, {"blocks": blocks, **options}, comm, offsets, progress))


@takes_options_of("ll1", SHARED_HELP)
def ll1(
    X: Any,
    blocks: Sequence[int],
    *,
    comm: Communicator = None,
    offsets: Sequence[int] | None = None,
    progress: bool | None = None,
    **options: Any,
) -> BlockTermModel:
    """Fits a sum of maps over modes 0 and 1, whose ranks are `blocks`, each times a profile along mode 2."""
    return cast(BlockTermModel, fit("ll1", X, {"blocks": blocks, **options}, comm, offsets, progress))


@takes_options_of("coupled")
def coupled(
    parts: Any, rank: int, *, comm: Communicator = None, progress: bool | None = None, **options: Any
) -> CoupledModel:
    """Fits a CP model to each of a list of tensors, with one factor for the modes that they share by name or by
    `indices`. Each is given as to `cp`. `for_part={1: {"loss": "poisson"}}` sets options for one of them."""
    return cast(CoupledModel, fit("coupled", parts, {"rank": rank, **options}, comm, None, progress))


@takes_options_of("parafac2")
def parafac2(
    slices: Any, rank: int, *, comm: Communicator = None, progress: bool | None = None, **options: Any
) -> Parafac2Model:
    """Fits slice k by Bₖ diag(cₖ) Aᵀ, with the same BₖᵀBₖ for all. `slices` is a list of dense or sparse matrices with
    the same columns, or of files; or one tensor or long table, whose mode 0 counts them."""
    return cast(Parafac2Model, fit("parafac2", slices, {"rank": rank, **options}, comm, None, progress))
