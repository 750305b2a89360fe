"""Weights that are given as an array. The library reads them from a file, as it does for the program."""

from collections.abc import Iterator
from contextlib import contextmanager

from tenfold._contexts import Communicator, is_root, local_context, scratch_folder, together
from tenfold._library import Handle, Summary, c_text, call
from tenfold._options import make_options
from tenfold._tensors import Files, is_path, read_argument


@contextmanager
def weights_in_a_file(keywords: Summary, comm: Communicator) -> Iterator[None]:
    """Meanwhile the keyword is that file's name. Names and labels go with the weights, in a format that has them."""
    given = keywords.get("weights")
    if given is None or is_path(given):
        yield
        return
    with scratch_folder(comm, is_shared=True) as folder:
        with together(comm), make_options({}) as options, Handle("tensor") as tensor:
            weights = read_argument(given, {"dataset": keywords.pop("weights_dataset", None)}, None, None)
            if isinstance(weights, Files):
                raise ValueError("weights must be an array or one file")
            has_names = any(weights.description.get("modes", ())) and b"netcdf3" in call("formats")
            keywords["weights"] = folder / ("weights.nc" if has_names else "weights.npy")
            if has_names:
                weights.description["variables"] = [{"name": "tenfold_weights"}]
                keywords["weights_dataset"] = "tenfold_weights"
            if is_root(comm):
                weights.hand_over(local_context(), None, options, tensor)
                call("tensor_write", tensor, c_text(keywords["weights"]))
        yield
