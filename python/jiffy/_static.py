"""Arguments that a transform must pass on as they are, and not trace."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class Static:
    """To a tree this is a setting, like any function, whatever it holds."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __call__(self) -> object:
        return self.value


def _shown(value: object) -> object:
    return value() if isinstance(value, Static) else value


class StaticArguments(NamedTuple):
    """Some of a function's parameters, whether they are passed by position or by name."""

    positions: tuple[int, ...]
    names: tuple[str, ...]

    def hide(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments, with the static ones wrapped."""
        positions = {at + len(args) if at < 0 else at for at in self.positions}
        return (
            tuple(Static(x) if at in positions else x for at, x in enumerate(args)),
            {name: Static(x) if name in self.names else x for name, x in kwargs.items()},
        )


def static_arguments(
    function: Callable[..., Any], numbers: int | Iterable[int], named: str | Iterable[str] = ()
) -> StaticArguments:
    """Those with these positions or names, each by both where the signature tells."""
    positions = {numbers} if isinstance(numbers, int) else set(numbers)
    names = {named} if isinstance(named, str) else set(named)
    if positions or names:
        positions, names = _matched(function, positions, names)
    return StaticArguments(tuple(sorted(positions)), tuple(sorted(names)))


def _matched(
    function: Callable[..., Any], positions: set[int], names: set[str]
) -> tuple[set[int], set[str]]:
    import inspect

    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return positions, names
    kinds = {each.kind for each in parameters}
    positional = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    count = len(positional)
    if inspect.Parameter.VAR_POSITIONAL not in kinds:
        for at in positions:
            if not -count <= at < count:
                raise ValueError(f"static argument {at} is not among the function's {count}")
        positions = {at % count for at in positions}
    unknown = names - {each.name for each in parameters}
    if unknown and inspect.Parameter.VAR_KEYWORD not in kinds:
        raise ValueError(f"static argument {min(unknown)!r} is not one of the function's")
    both = {at: name for at, name in enumerate(positional) if at in positions or name in names}
    return positions | set(both), names | set(both.values())


def call_with_static(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Calls a function, with any arguments that `hide` has wrapped as they were."""
    return function(*map(_shown, args), **{key: _shown(x) for key, x in kwargs.items()})
