"""How the other modules attach themselves to moto."""

import functools
import os
import time
from collections.abc import Callable
from typing import Any

from moto.ec2.exceptions import EC2ClientError

CONTROLS: dict[str, Callable[..., Any]] = {}
LATENCY = float(os.environ["RIG_LATENCY"])

_timers: list[tuple[float, Callable[[], None]]] = []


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


def after(seconds: float, action: Callable[[], None]) -> None:
    """Runs `action` before the first request that comes once AWS's typical `seconds`, scaled, have passed."""
    _timers.append((time.monotonic() + seconds * LATENCY, action))


def run_due_timers() -> None:
    for timer in [timer for timer in _timers if timer[0] <= time.monotonic()]:
        _timers.remove(timer)
        timer[1]()


def page(items: list[Any], token: str | None, size: int) -> tuple[list[Any], str | None]:
    start = int(token or 0)
    return items[start : start + size], str(start + size) if start + size < len(items) else None


def refuse_if(condition: Any, code: str, message: str) -> None:
    """Raises an error that moto writes in the format of whichever service is answering."""
    if condition:
        raise EC2ClientError(code, message)
