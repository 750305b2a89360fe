"""Models. Each holds one of the library's, on a context of this process alone, so no method needs other processes."""

import json
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tenfold._contexts import (
    Communicator,
    check_same_mpi,
    context_for,
    is_root,
    local_context,
    scratch_folder,
    together,
)
from tenfold._datasets import as_xarray
from tenfold._declarations import KIND_NAMES
from tenfold._display import as_html, one_line
from tenfold._indexing import split_key
from tenfold._library import (
    DTYPES,
    Array,
    Handle,
    Summary,
    TenfoldWarning,
    array_at,
    c_text,
    call,
    call_for_report,
    pointers,
    shape_of,
    sizes,
    warn,
)
from tenfold._options import check_keywords, make_options, takes_options_of
from tenfold._parts import prepare_data
from tenfold._progress import watching
from tenfold._tensors import Files, gather, index_rows, prepare_call, working_dtype

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FilePath = str | os.PathLike[str]
# Entries up to which a read is made in one piece, and leaves a packed model decoded for the next.
SMALL_READ = 1 << 22


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def with_arrays(summary: Summary, is_by_slice: bool = True) -> Summary:
    by_slice = [key for key in summary if is_by_slice and key.startswith(("slice_", "leverage"))]
    return summary | {key: np.array(summary[key], float) for key in by_slice}


class Model:
    """What all kinds of model share. Indexing one gives that part of the tensor which it stands for.

    Its arrays are read-only and in double precision. To change one, make a new model of copies."""

    _handle: Handle
    _context: Handle

    def _hold(self, handle: Handle, context: Handle) -> None:
        self._handle, self._context = Handle("model"), context
        self._handle.take_over(handle)

    @property
    def kind(self) -> str:
        """One of "cp", "tucker", "btd", "ll1", "coupled" and "parafac2"."""
        return str(KIND_NAMES[call("model_kind", self._handle)])

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self._handle)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the tensor."""
        return np.dtype(DTYPES[call("model_dtype", self._handle)])

    @cached_property
    def _meta(self) -> Summary:
        return call_for_report("model_meta", self._handle)

    @property
    def summary(self) -> Summary:
        """What the fit reported, with the keys of the program's --json."""
        return with_arrays(self._meta.get("summary", {}), "leverage" in self._meta.get("summary", {}))

    @property
    def relative_error(self) -> float:
        """‖X − model‖ / ‖X‖ over the observed entries, or NaN for a model that was not fitted."""
        error = self.summary.get("relative_error")
        return math.nan if error is None else float(error)

    @property
    def loss(self) -> str:
        """What it was fitted under. The terms of a "bernoulli" model add up to log-odds."""
        return str(call_for_report("model_describe", self._handle)["loss"])

    @property
    def _modes(self) -> list[Summary]:
        return list(self._meta.get("modes") or [{}] * self.ndim)

    @property
    def mode_names(self) -> list[str | None]:
        return [mode.get("name") for mode in self._modes]

    @property
    def labels(self) -> list[list[Any] | None]:
        """For each mode, the coordinates or the names of its indices, if the tensor had any."""
        return [mode.get("labels") for mode in self._modes]

    @cached_property
    def _term_ranks(self) -> list[tuple[int, ...]]:
        terms = range(call("model_terms", self._handle))
        return [tuple(call("model_term_rank", self._handle, r, n) for n in range(self.ndim)) for r in terms]

    def _fetch(self, what: str, number: int, shape: Sequence[int]) -> Array:
        values = np.empty(shape, np.result_type(self.dtype, float))
        call(f"model_{what}", self._handle, number, values)
        return read_only(values)

    @cached_property
    def _factors(self) -> list[Array]:
        columns = np.sum(self._term_ranks, axis=0)
        return [self._fetch("factor", mode, (length, columns[mode])) for mode, length in enumerate(self.shape)]

    @property
    def factors(self) -> list[Array]:
        """A matrix for each mode, with a row for each index. The terms' columns stand side by side."""
        return list(self._factors)

    @cached_property
    def intervals(self) -> dict[int, tuple[Array, Array]]:
        """After `bootstrap`, the lower and upper bounds of each other mode's loadings, which cover 95%."""
        found = {}
        for mode in call_for_report("model_describe", self._handle).get("intervals", ()):
            lower, upper = np.empty_like(self.factors[mode]), np.empty_like(self.factors[mode])
            call("model_intervals", self._handle, mode, lower, upper)
            found[mode] = read_only(lower), read_only(upper)
        return found

    @cached_property
    def _cores(self) -> list[Array]:
        return [self._fetch("core", term, ranks) for term, ranks in enumerate(self._term_ranks)]

    def _scaling(self, what: str, dtype: Any) -> Array:
        shape = np.empty(self.ndim, np.int64)
        call(f"model_{what}", self._handle, shape, None)
        values = np.empty(shape, dtype)
        call(f"model_{what}", self._handle, None, values)
        return read_only(values)

    @property
    def offset(self) -> Array:
        """The model stands for offset + scale × terms. Both broadcast to its shape."""
        return self._scaling("offset", np.result_type(self.dtype, float))

    @property
    def scale(self) -> Array:
        return self._scaling("scale", float)

    def _reconstruct(self, part: str | None, masked: bool, storage: str = "stream") -> Array:
        with (
            make_options({"slice": part, "no_mask": not masked, "storage": storage}) as options,
            Handle("tensor") as tensor,
        ):
            call("model_reconstruct", self._handle, options, tensor.out)
            return gather(tensor)

    def to_array(self, *, masked: bool = True) -> Array:
        """The whole tensor. A model that remembers its gaps has NaN there, unless `masked` is false."""
        return self._reconstruct(None, masked)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.to_array(), dtype)

    def to_xarray(self) -> Any:
        """The whole tensor, with the names and coordinates that it had. It is a Dataset if a Dataset was fitted."""
        return as_xarray(self.to_array(), self._meta)

    def to_frame(self) -> Any:
        """The loadings as a long pandas table, with the columns of a model's CSV file."""
        from tenfold._loadings import frame_of

        return frame_of(self)

    def __getitem__(self, key: Any) -> Any:
        ranges, rest = split_key(key, self.shape, [labels or [] for labels in self.labels])
        if not all(ranges):
            return np.empty(list(map(len, ranges)), self.dtype)[rest]
        if len(rest) == self.ndim and all(isinstance(item, np.ndarray) for item in rest):
            places = np.stack(np.broadcast_arrays(*rest), axis=-1) + [span.start for span in ranges]
            return self.values_at(places.reshape(-1, self.ndim)).reshape(places.shape[:-1])
        part = ",".join(f"{span.start}:{span[-1] + 1}:{span.step}" for span in ranges)
        return self._reconstruct(part, True, "dense" if math.prod(map(len, ranges)) <= SMALL_READ else "stream")[rest]

    def values_at(self, indices: ArrayLike) -> Array:
        """The values at some places, such as a completion's predictions. `indices` has a row for each."""
        rows = index_rows(indices, self.ndim)
        values = np.empty(len(rows), np.result_type(self.dtype, float))
        call("model_values", self._handle, len(rows), rows, values)
        return values.astype(self.dtype, copy=False)

    def fill(self, X: Any, **options: Any) -> Any:
        """A copy of X with the model's values in its gaps. X and its keywords are given as to `compare`, and an object
        of xarray or pandas comes back as it was, with its coordinates or its rows."""
        argument = prepare_call("compare", X, options, None, None, self)
        with make_options(options) as handle, Handle("tensor") as tensor:
            if isinstance(argument, Files):
                call(
                    "tensor_open_beside",
                    self._context,
                    argument.count,
                    argument.paths,
                    self._handle,
                    handle,
                    tensor.out,
                )
            else:
                if options.get("by_position"):
                    argument.description = {}
                argument.hand_over(self._context, None, handle, tensor, copies=True)
            warn(call_for_report("model_fill", self._handle, tensor), stacklevel=2)
            return argument.restore(gather(tensor))

    @takes_options_of("compare")
    def compare(
        self, other: Any, *, comm: Communicator = None, offsets: Sequence[int] | None = None, **options: Any
    ) -> Summary:
        """Matches the terms of another model, or measures this one against a tensor, which is given as to a fit.

        With a tensor and `by`, the result has each slice's "slice_residuals" and "leverage", and the "outliers"."""
        if isinstance(other, Model):
            check_keywords("compare", options)
            with make_options(options) as handle, handle_in(other, self._context, None) as theirs:
                summary = call_for_report("model_match", self._handle, theirs, handle)
        else:
            with self._beside("compare", other, comm, offsets, options) as (model, tensor, handle, _):
                summary = call_for_report("model_assess", model, tensor, handle)
        if is_root(comm):
            warn(summary, stacklevel=2)
        return with_arrays(summary)

    @takes_options_of("project")
    def project(
        self,
        X: Any,
        along: int | str = 0,
        *,
        comm: Communicator = None,
        offsets: Sequence[int] | None = None,
        **options: Any,
    ) -> "Model":
        """A model of the new samples X: this one, with their scores as the factor of the mode `along`. Its summary has
        each one's "slice_residuals", "slice_ratios" and "leverage", and the "outliers" that do not belong."""
        with (
            self._beside("project", X, comm, offsets, {"along": along, **options}) as (model, tensor, handle, context),
            Handle("model") as projected,
        ):
            summary = call_for_report("model_project", model, tensor, handle, projected.out)
            result = adopt(projected, context, comm)
        if is_root(comm):
            warn(summary, stacklevel=2)
        result._meta["summary"] = summary
        return result

    @contextmanager
    def _beside(
        self, command: str, X: Any, comm: Communicator, offsets: Sequence[int] | None, keywords: Summary
    ) -> Iterator[tuple[Handle, Handle, Handle, Handle]]:
        """The handles of this model, of a tensor, of the options and of their context."""
        check_same_mpi(comm)
        with ExitStack() as held:
            argument = held.enter_context(prepare_data(command, self.kind, X, keywords, comm, offsets, self))
            context = held.enter_context(context_for(comm, keywords.get("threads")))
            options = held.enter_context(make_options(keywords))
            model = held.enter_context(handle_in(self, context, comm))
            with watching(context, shows_bar=False), Handle("tensor") as tensor:
                if isinstance(argument, Files):
                    call("tensor_open_beside", context, argument.count, argument.paths, model, options, tensor.out)
                else:
                    argument.hand_over(context, comm, options, tensor)
                yield model, tensor, options, context

    def save(self, path: FilePath) -> None:
        """The extension chooses the format: .npz, .h5 or .mat, or .csv for a table of the loadings.

        The file appears whole or not at all."""
        call("model_write", self._handle, c_text(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (to_bytes(self._handle, None),)

    def _arrays(self) -> dict[str, Array]:
        """As they are named in a file."""
        factors = {f"factor_{mode}": factor for mode, factor in enumerate(self.factors)}
        for mode, (lower, upper) in self.intervals.items():
            factors |= {f"lower_{mode}": lower, f"upper_{mode}": upper}
        return factors | {"meta": np.array(json.dumps({**self._meta, "kind": self.kind, "loss": self.loss}))}

    def plot(self, picture: str = "factors", X: Any = None, *, by: int | str = 0, **settings: Any) -> "Figure":
        """Draws "factors", "scores", "maps", "spectra", "convergence", "rank", or the "outliers" along mode `by` of the
        tensor X. The keywords are those of tenfold.plot.Settings. Save the result with its savefig."""
        from tenfold.plot import Settings, draw

        if picture == "outliers" and X is None and "leverage" in self.summary:
            return draw(picture, self.summary, settings=Settings(**settings))
        if (picture == "outliers") == (X is None):
            raise ValueError('the picture "outliers" needs the tensor X, and no other takes it')
        return draw(picture, self._arrays() if X is None else self.compare(X, by=by), settings=Settings(**settings))

    def _facts(self) -> Summary:
        return {"shape": self.shape, "dtype": self.dtype}

    def __repr__(self) -> str:
        error = {} if math.isnan(self.relative_error) else {"relative_error": self.relative_error}
        return one_line(type(self).__name__, self._facts() | error)

    def _repr_html_(self) -> str:
        names = {"modes": self.mode_names} if any(self.mode_names) else {}
        return as_html(type(self).__name__, self._facts() | names, self.summary)

    def _warn_of_scaling(self) -> None:
        if self.loss == "bernoulli":
            warnings.warn("the result is a model of the log-odds, not the probabilities", TenfoldWarning, stacklevel=3)
        if self.offset.any() or np.any(self.scale != 1):
            message = "the result is a model of the centred and scaled tensor, without this one's offset and scale"
            warnings.warn(message, TenfoldWarning, stacklevel=3)

    def _create_terms(self, kind: str, cores: Sequence[ArrayLike], factors: Sequence[ArrayLike]) -> None:
        dtype, arrays = in_double_precision(*cores, *factors)
        own_cores, matrices = arrays[: len(cores)], arrays[len(cores) :]
        if not own_cores or any(core.ndim != len(matrices) for core in own_cores):
            raise ValueError(f"a model of {len(matrices)} factors needs cores of as many modes")
        ranks = np.array([core.shape for core in own_cores], np.int64)
        outline = DTYPES.index(dtype), len(matrices), lengths_of(matrices, ranks.sum(0).tolist())
        parts = len(ranks), ranks, pointers(own_cores), pointers(matrices)
        with Handle("model") as made:
            call("model_create_terms", local_context(), KIND_NAMES.index(kind), *outline, *parts, made.out)
            self._hold(made, local_context())


def in_double_precision(*given: ArrayLike) -> tuple[np.dtype[Any], list[Array]]:
    """The type of the tensor that the arrays make, and the arrays as the library takes them."""
    arrays = [np.asarray(array) for array in given]
    dtype = working_dtype(np.result_type(*arrays), None)
    return dtype, [np.ascontiguousarray(array, np.result_type(dtype, float)) for array in arrays]


def lengths_of(factors: Sequence[Array], columns: Sequence[int]) -> Array:
    for mode, factor in enumerate(factors):
        if factor.shape[1:] != (columns[mode],):
            raise ValueError(f"factor {mode} has the shape {factor.shape}, and needs {columns[mode]} columns")
    return sizes(map(len, factors))


class CPModel(Model):
    """A sum of outer products. It unpacks as TensorLy's does: `weights, factors = model`."""

    def __init__(self, weights: ArrayLike | None, factors: Sequence[ArrayLike]) -> None:
        dtype, matrices = in_double_precision(*factors)
        given = np.ones(matrices[0].shape[-1]) if weights is None else np.ravel(weights)
        if np.any(np.imag(given)):
            raise ValueError("the weights must be real; a factor can take their phases")
        outline = DTYPES.index(dtype), len(matrices), lengths_of(matrices, [len(given)] * len(matrices))
        real = np.ascontiguousarray(np.real(given), float)
        with Handle("model") as made:
            call("model_create_cp", local_context(), *outline, len(real), real, pointers(matrices), made.out)
            self._hold(made, local_context())

    @property
    def rank(self) -> int:
        return int(call("model_terms", self._handle))

    @property
    def weights(self) -> Array:
        return read_only(array_at(call("model_weights", self._handle), self.rank, float).copy())

    def __iter__(self) -> Iterator[Any]:
        return iter((self.weights.copy(), [factor.copy() for factor in self.factors]))

    def to_tensorly(self) -> Any:
        from tensorly.cp_tensor import CPTensor

        self._warn_of_scaling()
        return CPTensor(tuple(self))

    def to_pyttb(self) -> Any:
        import pyttb

        self._warn_of_scaling()
        return pyttb.ktensor(self.factors, self.weights)

    def _arrays(self) -> dict[str, Array]:
        return super()._arrays() | {"weights": self.weights}

    def _facts(self) -> Summary:
        return super()._facts() | {"rank": self.rank}


class TuckerModel(Model):
    """A core between a factor for each mode. It unpacks as TensorLy's does: `core, factors = model`."""

    def __init__(self, core: ArrayLike, factors: Sequence[ArrayLike]) -> None:
        self._create_terms("tucker", [core], factors)

    @property
    def ranks(self) -> tuple[int, ...]:
        return self._term_ranks[0]

    @property
    def core(self) -> Array:
        return self._cores[0]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.core.copy(), [factor.copy() for factor in self.factors]))

    def to_tensorly(self) -> Any:
        from tensorly.tucker_tensor import TuckerTensor

        self._warn_of_scaling()
        return TuckerTensor(tuple(self))

    def to_pyttb(self) -> Any:
        import pyttb

        self._warn_of_scaling()
        return pyttb.ttensor(pyttb.tensor(self.core), self.factors)

    def _arrays(self) -> dict[str, Array]:
        return super()._arrays() | {"core": self.core}

    def _facts(self) -> Summary:
        return super()._facts() | {"ranks": self.ranks}


class BlockTermModel(Model):
    """A sum of Tucker terms. It unpacks as `cores, factors = model`."""

    def __init__(self, cores: Sequence[ArrayLike], factors: Sequence[ArrayLike]) -> None:
        is_ll1 = all(np.shape(core) == np.shape(core)[:1] * 2 + (1,) for core in cores)
        self._create_terms("ll1" if is_ll1 else "btd", cores, factors)

    @property
    def blocks(self) -> tuple[tuple[int, ...], ...]:
        return tuple(self._term_ranks)

    @property
    def cores(self) -> list[Array]:
        return list(self._cores)

    def __iter__(self) -> Iterator[Any]:
        return iter(([core.copy() for core in self.cores], [factor.copy() for factor in self.factors]))

    def _arrays(self) -> dict[str, Array]:
        return super()._arrays() | {f"core_{term}": core for term, core in enumerate(self.cores)}

    def _facts(self) -> Summary:
        return super()._facts() | {"blocks": self.blocks}


class Parts(Sequence[CPModel]):
    """Each is made when it is asked for."""

    def __init__(self, whole: Model) -> None:
        self._whole = whole

    def __len__(self) -> int:
        return int(call("model_part_count", self._whole._handle))

    def __getitem__(self, key: Any) -> Any:
        numbers = range(len(self))[key]
        if isinstance(numbers, range):
            return [self[number] for number in numbers]
        with Handle("model") as part:
            call("model_part", self._whole._handle, numbers, part.out)
            return adopt(part, self._whole._context, None)


class ModelOfParts(Model):
    """Its values are those of its `parts`, which are CP models with the same components."""

    @property
    def parts(self) -> Parts:
        return Parts(self)

    @property
    def rank(self) -> int:
        return int(call("model_terms", self._handle))

    @property
    def _weights(self) -> Array:
        return read_only(array_at(call("model_weights", self._handle), self.rank, float).copy())

    @cached_property
    def _term_ranks(self) -> list[tuple[int, ...]]:
        return [(1,) * self.ndim] * self.rank

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise ValueError(f"a {self.kind} model has no values of its own; each of its .parts has")

    _reconstruct = _scaling = __getitem__ = values_at = fill = _refuse

    def _facts(self) -> Summary:
        return super()._facts() | {"rank": self.rank, "parts": len(self.parts)}


class CoupledModel(ModelOfParts):
    """CP models that share factors. `factors` has one for each distinct mode."""

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(mode["length"] for mode in self._modes)

    @property
    def _modes(self) -> list[Summary]:
        return list(self._meta["structure"]["modes"])

    @cached_property
    def _stacked(self) -> list[Array]:
        return [self._fetch("factor", n, (length, self.rank)) for n, length in enumerate(shape_of(self._handle))]

    @cached_property
    def _factors(self) -> list[Array]:
        return np.split(self._stacked[1], np.cumsum(self.shape)[:-1])

    @property
    def part_weights(self) -> Array:
        """A row for each part, with the weights that its components have on `factors`."""
        units = np.array([[part["unit"]] for part in self._meta["structure"]["parts"]])
        return read_only(units * self._stacked[0] * self._weights)

    def _arrays(self) -> dict[str, Array]:
        stacked = {"factor_0": self._stacked[0], "factor_1": self._stacked[1], "weights": self._weights}
        return stacked | {"meta": super()._arrays()["meta"]}


class Parafac2Model(ModelOfParts):
    """Slice k is profiles[k] @ diag(weights * C[k]) @ A.T. `factors` has C, all the profiles stacked, and A."""

    @property
    def weights(self) -> Array:
        return self._weights

    @property
    def profiles(self) -> list[Array]:
        return np.split(self.factors[1], np.cumsum(self._meta["structure"]["lengths"])[:-1])

    def _arrays(self) -> dict[str, Array]:
        return super()._arrays() | {"weights": self.weights}


CLASSES: dict[str, Any] = {"cp": CPModel, "tucker": TuckerModel, "btd": BlockTermModel, "ll1": BlockTermModel}
CLASSES |= {"coupled": CoupledModel, "parafac2": Parafac2Model}


def model_of_arrays(kind: str, *arrays: Any) -> Model:
    model: Model = CLASSES[kind](*arrays)
    return model


def adopt(handle: Handle, context: Handle, comm: Communicator) -> Model:
    """Takes over a handle, or under MPI makes a whole copy on each process."""
    if comm is not None:
        return from_bytes(to_bytes(handle, comm))
    model: Model = object.__new__(CLASSES[KIND_NAMES[call("model_kind", handle)]])
    model._hold(handle, context)
    return model


def load(path: FilePath, *, memory: int | str | None = None) -> Model:
    """Reads a model's file, in any of Tenfold's formats. `memory` limits the process while the model is read or used,
    and so what a packed one keeps decoded."""
    context = local_context() if memory is None else local_context(None, memory)
    with Handle("model") as handle:
        call("model_read", context, c_text(path), handle.out)
        return adopt(handle, context, None)


# A model goes between contexts, processes and sessions as the bytes of its file, which holds all of it, and which every
# later version opens. Only the first process touches an .npz file.


@contextmanager
def scratch_file(comm: Communicator, contents: bytes | None = None) -> Iterator[Path]:
    with scratch_folder(comm) as folder:
        with together(comm):
            if contents and is_root(comm):
                (folder / "model.npz").write_bytes(contents)
        yield folder / "model.npz"


def to_bytes(handle: Handle, comm: Communicator) -> bytes:
    with scratch_file(comm) as path:
        call("model_write", handle, c_text(path))
        with together(comm):
            contents = path.read_bytes() if is_root(comm) else b""
    return contents if comm is None else bytes(comm.bcast(contents))


def from_bytes(contents: bytes) -> Model:
    with scratch_file(None, contents) as path:
        return load(path)


@contextmanager
def file_of(model: Model, comm: Communicator) -> Iterator[Path]:
    with together(comm):
        contents = to_bytes(model._handle, None) if is_root(comm) else None
    with scratch_file(comm, contents) as path:
        yield path


@contextmanager
def handle_in(model: Model, context: Handle, comm: Communicator) -> Iterator[Handle]:
    if model._context is context:
        yield model._handle
        return
    with Handle("model") as copy:
        with file_of(model, comm) as path:
            call("model_read", context, c_text(path), copy.out)
        yield copy
