"""Bayes factors in a small R-style language.

>>> round(evaluate("test coin k=65 n=100 prior=beta(1,1) vs p=0.5").bf10, 2)
11.46
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesdsl.api.bridging import bridge_sample
    from bayesdsl.api.result import Result
    from bayesdsl.api.session import Session, evaluate
    from bayesdsl.errors import BayesError

__all__ = ["BayesError", "Result", "Session", "bridge_sample", "evaluate"]
_HOMES = dict(zip(__all__, ("errors", "api.result", "api.session", "api.bridging", "api.session"), strict=True))


def __getattr__(name: str) -> object:
    """Loads on first use, so that the command can prepare its process before numpy is imported."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def load_ipython_extension(shell: object) -> None:
    """`%load_ext bayesdsl` adds the `%%bayes` cell magic."""
    from bayesdsl.front.notebook import register

    register(shell)
