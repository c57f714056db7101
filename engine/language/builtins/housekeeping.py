"""What notebooks call that computes nothing: devices, progress bars, plots and switches."""

import numpy as np

from ..runtime.data import ClassObject, Datum, GradientMode, Instance, is_number
from ..runtime.tensor import Library, Tensor
from .converting import DEVICE, number_type
from .definition import define
from .site import Site

DISPLAY_PACKAGES = (
    "matplotlib",
    "seaborn",
    "pylab",
    "plotly",
    "IPython",
    "graphviz",
    "torchviz",
    "time",
    "warnings",
    "logging",
    "typing",
)
"""Whatever these give may be passed around, but the output cannot depend on it."""

FOR_SHOW = ("draw_dot", "make_dot", "gradcheck", "gradgradcheck", "check_grads", "quick_grad_check")
"""The same holds for these drawings and checks, wherever they were imported from."""


def _default_type(site: Site, kind: Datum) -> None:
    site.machine.doubles_by_default = number_type(site, kind).is_double


def _precision(site: Site, kind: Datum) -> Instance:
    facts = np.finfo(np.float64 if number_type(site, kind).is_double else np.float32)
    numbers = {"eps": facts.eps, "tiny": facts.tiny, "min": facts.min, "max": facts.max}
    return Instance(ClassObject("finfo"), {name: float(each) for name, each in numbers.items()}, True)


def _nothing(site: Site, *arguments: Datum, **keywords: Datum) -> None:
    return None


HOUSEKEEPING = {
    "torch.no_grad": define("no_grad", "", lambda site: GradientMode(False)),
    "torch.inference_mode": define(
        "inference_mode", "", lambda site, mode=True: GradientMode(not site.truth(mode))
    ),
    "torch.enable_grad": define("enable_grad", "", lambda site: GradientMode(True)),
    "torch.is_tensor": define(
        "is_tensor", "", lambda site, x: type(x) is Tensor and x.library is Library.TORCH
    ),
    "numpy.isscalar": define("isscalar", "", lambda site, x: is_number(x)),
    **dict.fromkeys(("numpy.finfo", "torch.finfo"), define("finfo", "", _precision)),
    "torch.accelerator.is_available": define("accelerator_is_available", "", lambda site: False),
    "torch.set_default_dtype": define("set_default_dtype", "", _default_type),
    "torch.device": define("device", "", lambda site, *name: DEVICE),
    "torch.cuda.is_available": define("is_available", "", lambda site: False),
    "torch.backends.mps.is_available": define("mps_is_available", "", lambda site: False),
    "torch.cuda.manual_seed": define("cuda_manual_seed", "", _nothing),
    "torch.cuda.manual_seed_all": define("manual_seed_all", "", _nothing),
    "torch.save": define("save", "", _nothing),
    "torch.set_printoptions": define("set_printoptions", "", _nothing),
    "torch.autograd.set_detect_anomaly": define("set_detect_anomaly", "", _nothing),
    "torch.autograd.detect_anomaly": define("detect_anomaly", "", _nothing),
    "numpy.errstate": define("errstate", "", _nothing),
    "numpy.printoptions": define("printoptions", "", _nothing),
    **dict.fromkeys(
        ("tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.notebook.tqdm"),
        define("tqdm", "", lambda site, items, **_: items),
    ),
}
"""By their whole paths."""

REPORTS = frozenset(
    {"allclose", "array_equal", "equal", "isclose", "assert_close", "assert_allclose", "gradcheck", "type"}
)
"""A line that only calls one of these shows a verdict, and is passed over."""
