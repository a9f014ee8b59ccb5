"""A user's own estimators: functions in a file outside the package. Only whoever starts the program can load one."""

import inspect
import sys
import threading
import tokenize
import traceback
import zlib
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

import numpy as np

from engine.arrays import Floats
from engine.assumptions import Assumptions, Options
from engine.errors import InputError
from engine.estimate import Estimate, Status
from engine.estimators.registry import METHODS, Method, Plugin
from engine.ranges import Ranges
from engine.regions import Ellipse

_installing = threading.Lock()  # a Dask worker has several threads


def load_plugins(paths: Iterable[str | Path] | None) -> list[str]:
    """Add each file's estimators to the registry, and return their names. Loading a changed file again updates them."""
    owners: dict[str, Path] = {}
    for path in map(Path, paths or []):
        try:
            with tokenize.open(path) as stream:
                plugin = Plugin(str(path.resolve()), stream.read())
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(f"Plug-in {path}: {getattr(error, 'strerror', 'it is not Python source')}.") from None
        for name in install(plugin):
            if not owners.setdefault(name, path).samefile(path):
                raise InputError(f"Plug-in {path}: {owners[name]} also defines {name}. Rename one of them.")
    return list(owners)


def install(plugin: Plugin) -> list[str]:
    """Run a plug-in's code, unless this process already has, and register its estimators."""
    with _installing:
        methods = _methods(plugin)
        METHODS.update(methods)
    return list(methods)


@cache
def _methods(plugin: Plugin) -> dict[str, Method]:
    functions = [each for each in _public_functions(_execute(plugin)) if _is_estimator(each)]
    if not functions:
        raise InputError(
            f"Plug-in {plugin.path}: it needs a function like my_method(ranges, assumptions, options, rng)."
        )
    return {function.__name__: _method(function, plugin) for function in functions}


def _execute(plugin: Plugin) -> ModuleType:
    module = ModuleType(f"rangelab_plugin_{zlib.crc32(plugin.path.encode())}")
    module.__file__ = plugin.path
    sys.modules[module.__name__] = module  # dataclasses look their module up
    if (folder := str(Path(plugin.path).parent)) not in sys.path:
        sys.path.append(folder)  # it may import the files beside it, which hide no library
    try:
        exec(compile(plugin.code, plugin.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"Plug-in {plugin.path} could not be loaded. {_describe(error, plugin)}") from None
    return module


def _public_functions(module: ModuleType) -> list[Callable[..., Any]]:
    functions = [each for each in vars(module).values() if inspect.isfunction(each)]
    return [each for each in functions if each.__module__ == module.__name__ and each.__name__[0] not in "_<"]


def _is_estimator(function: Callable[..., Any]) -> bool:
    required = [name for name, each in inspect.signature(function).parameters.items() if each.default is each.empty]
    return len(required) == 4 and required[0] == "ranges" and required[-1].lstrip("_") == "rng"


def _method(function: Callable[..., Any], plugin: Plugin) -> Method:
    name = function.__name__
    if name in METHODS and METHODS[name].plugin is None:
        raise InputError(f"Plug-in {plugin.path}: {name} is a built-in method. Rename the function.")
    summary = (inspect.getdoc(function) or f"From {Path(plugin.path).name}.").splitlines()[0]
    uses_prior = bool(getattr(function, "uses_prior", True))
    estimator = partial(_guarded, function, plugin, uses_prior)
    return Method(name, name, summary, estimator, uses_prior=uses_prior, live=False, plugin=plugin)


def _guarded(
    function: Callable[..., Any],
    plugin: Plugin,
    uses_prior: bool,
    ranges: Ranges,
    assumptions: Assumptions,
    options: Options,
    rng: np.random.Generator,
) -> Estimate:
    """It works on copies, so that it cannot change what other methods see, and any fault is a failed fix."""
    own_ranges = Ranges(**{name: array.copy() for name, array in vars(ranges).items()})
    own_assumptions = replace(assumptions, prior=deepcopy(assumptions.prior) if uses_prior else None)
    try:
        return _checked(function(own_ranges, own_assumptions, options, rng), ranges)
    except (Exception, SystemExit) as error:
        return Estimate.failure(_describe(error, plugin))


def _checked(answer: Any, ranges: Ranges) -> Estimate:
    """A faulty answer fails here, not in whoever scores or draws it."""
    estimate = answer if isinstance(answer, Estimate) else Estimate(answer)
    if not (isinstance(estimate.status, str) and estimate.status in get_args(Status)):
        raise ValueError(f"an Estimate's second field is its status, one of: {', '.join(get_args(Status))}")
    if not estimate.solved:
        return Estimate.failure(str(estimate.message), estimate.status)
    try:
        position = _array("position", estimate.position, (2,))
    except ValueError:
        raise ValueError("return an Estimate or a finite (x, y)") from None
    given = {name: value for name, value in estimate._asdict().items() if value is not None}
    anchors, samples, steps = len(ranges.anchors), len(given.get("samples", ())), len(given.get("path", ()))
    shapes = {
        "covariance": (2, 2),
        "second_position": (2,),
        "samples": (samples, 2),
        "weights": (samples,),
        "range_nlos": ranges.values.shape,
        "link_nlos": (anchors,),
        "anchors": (anchors, 2),
        "anchor_samples": (anchors, samples, 2),
        "anchor_weights": (anchors, samples),
        "path": (steps, 2),
    }
    arrays: dict[str, Any] = {name: _array(name, given[name], shape) for name, shape in shapes.items() if name in given}
    estimate = estimate._replace(position=position, message=str(estimate.message), **arrays)
    if estimate.covariance is not None:
        least, greatest = np.linalg.eigvalsh(estimate.covariance)
        if least < -1e-9 * greatest:
            raise ValueError("covariance has a negative variance in some direction")
        estimate = estimate._replace(region=estimate.region or Ellipse(position, estimate.covariance))
    if estimate.region is not None:
        estimate.region.level_at(position)
    return estimate


def _array(name: str, value: Any, shape: tuple[int, ...]) -> Floats:
    array = np.array(value, dtype=float)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array


def _describe(error: BaseException, plugin: Plugin) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == plugin.path]
    place = f" ({Path(plugin.path).name}, line {lines[-1]})" if lines else ""
    return f"{type(error).__name__}: {error}{place}"
