"""How the other modules attach themselves to moto."""

import functools
from collections.abc import Callable
from typing import Any

CONTROLS: dict[str, Callable[..., Any]] = {}


def control(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a function callable from TypeScript, as `moto.control(name, arguments)`."""
    CONTROLS[function.__name__] = function
    return function


def patch(owner: Any) -> Callable[[Callable[..., Any]], None]:
    """Replaces the method of the same name. The replacement gets the original, bound, after `self`."""

    def install(function: Callable[..., Any]) -> None:
        original = getattr(owner, function.__name__, None)

        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            return function(self, original and functools.partial(original, self), *args, **kwargs)

        method.__name__ = function.__name__
        setattr(owner, function.__name__, method)

    return install
