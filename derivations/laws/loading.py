"""Imports the estimator named on the command line."""

import importlib
import importlib.util
import inspect
import sys
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType

from derivations.laws.catalogue import KINDS
from derivations.laws.estimator_adapter import Factory, format_exception


class EstimatorLoadError(ValueError):
    """The estimator cannot be imported, or does not accept the keywords of its kind."""


def load(target: str) -> Factory:
    """Import and return the class or factory that `target` names as `MODULE:NAME` or `FILE.py:NAME`."""
    source, _, name = target.rpartition(":")
    if not source or not all(part.isidentifier() for part in name.split(".")):
        raise EstimatorLoadError(f"Name the estimator as MODULE:NAME or FILE.py:NAME, not {target!r}.")
    is_file = source.endswith(".py") or Path(source).name != source
    if is_file and not Path(source).is_file():
        raise EstimatorLoadError(f"There is no file {source!r}.")
    if (directory := str(Path(source).resolve().parent if is_file else Path.cwd())) not in sys.path:
        sys.path.insert(0, directory)
    try:
        attribute: object = _import_file(Path(source)) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise EstimatorLoadError(f"Importing {source!r} raised {format_exception(error)}") from None
    for part in name.split("."):
        if not hasattr(attribute, part):
            matches = get_close_matches(part, [each for each in dir(attribute) if not each.startswith("_")])
            hint = f" Did you mean {' or '.join(matches)}?" if matches else ""
            raise EstimatorLoadError(f"{source!r} has no {name!r}.{hint}")
        attribute = getattr(attribute, part)
    if not callable(attribute):
        raise EstimatorLoadError(f"{name} is a {type(attribute).__name__}. Name its class or a factory.")
    return attribute


def _import_file(path: Path) -> ModuleType:
    """Import `path` under a prefixed name, so that it does not replace a module such as `random`."""
    spec = importlib.util.spec_from_file_location(f"audited_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ImportError(f"path={path} must end in .py")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def validate_keywords(factory: Factory, kind: str) -> None:
    """Raise `EstimatorLoadError` if `factory` cannot be called with the keywords of `kind`."""
    if kind not in KINDS:
        return
    keywords = KINDS[kind].keywords
    try:
        inspect.signature(factory).bind(**dict.fromkeys(keywords))
    except TypeError as error:
        call = f"{getattr(factory, '__name__', 'factory')}({', '.join(f'{name}=…' for name in keywords)})"
        raise EstimatorLoadError(f"kind={kind} calls {call}: {error}. Write an adapter.") from None
    except ValueError:  # A compiled class may have no signature.
        return
