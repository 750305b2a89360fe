"""The examples that load a model into other tools. Where a tool is not installed, a stand-in takes its constructors'
arguments in the documented order. The C examples are built in tests/install."""

import importlib.util
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.io
from program import ROOT, tenfold
from reference import cp_tensor, distance, tucker_tensor

EXAMPLES = ROOT / "docs" / "examples"
MODELS = [("cp", "--rank", 1), ("cp", "--rank", 3, "--dtype", "float32"), ("tucker", "--ranks", "3,3,1")]


class CPTensor(tuple):
    def to_tensor(self):
        return cp_tensor(self[1], self[0])


class TuckerTensor(tuple):
    def to_tensor(self):
        return tucker_tensor(*self)


class KTensor:
    def __init__(self, factor_matrices, weights):
        self.double = lambda: cp_tensor(factor_matrices, weights)


class TTensor:
    def __init__(self, core, factors):
        self.double = lambda: tucker_tensor(core, factors)


STAND_INS = {
    "tensorly": {
        "tensorly.cp_tensor": {"CPTensor": CPTensor},
        "tensorly.tucker_tensor": {"TuckerTensor": TuckerTensor},
    },
    "pyttb": {"pyttb": {"ktensor": KTensor, "ttensor": TTensor, "tensor": np.asarray}},
}


@pytest.fixture(params=MODELS, ids=["rank one", "single", "tucker"])
def tensor(request):
    tenfold("generate", *request.param, "--shape", "4x5x6", "-o", "X.npy", "--truth", "model.npz")
    return np.load("X.npy")


@pytest.mark.parametrize("package, as_array", [("tensorly", "to_tensor"), ("pyttb", "double")])
def test_python(tensor, monkeypatch, package, as_array):
    if not importlib.util.find_spec(package):
        for name, contents in STAND_INS[package].items():
            monkeypatch.setitem(sys.modules, name, SimpleNamespace(**contents))
    model = runpy.run_path(str(EXAMPLES / f"to_{package}.py"))["load"]("model.npz")
    assert distance(getattr(model, as_array)(), tensor) < 1e-6


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="needs Octave")
def test_matlab(tensor):
    tenfold("convert", "model.npz", "-o", "model.mat")
    script = """
        function M = ktensor(weights, factors), M = struct('weights', weights, 'factors', {factors}); end
        function M = ttensor(core, factors), M = struct('core', core, 'factors', {factors}); end
        function T = tensor(values, shape), T = struct('values', values, 'shape', shape); end
        M = to_tensor_toolbox('model.mat'); save('-v7', 'loaded.mat', '-struct', 'M');
    """
    subprocess.run(["octave-cli", "--norc", "--path", EXAMPLES, "--eval", script], check=True, timeout=60)
    model = scipy.io.loadmat("loaded.mat")
    factors = list(model["factors"].flat)
    if "weights" in model:
        assert distance(cp_tensor(factors, model["weights"][:, 0]), tensor) < 1e-6
    else:
        values, shape = model["core"].item()
        assert distance(tucker_tensor(values.reshape(shape[0].astype(int)), factors), tensor) < 1e-6
