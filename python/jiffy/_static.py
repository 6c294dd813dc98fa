"""Arguments that a transform must pass on as they are, and not trace."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


class Static:
    """To a tree this is a setting, like any function, whatever it holds."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __call__(self) -> object:
        return self.value


def _shown(value: object) -> object:
    return value() if isinstance(value, Static) else value


class StaticArguments:
    """Some of a function's parameters, whether they are passed by position or by name."""

    def __init__(
        self,
        function: Callable[..., Any],
        positions: int | Iterable[int] = (),
        names: str | Iterable[str] = (),
    ) -> None:
        self.positions = {positions} if isinstance(positions, int) else set(positions)
        self.names = {names} if isinstance(names, str) else set(names)
        if self.positions or self.names:
            self._match_signature(function)

    def _match_signature(self, function: Callable[..., Any]) -> None:
        import inspect

        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            return
        kinds = {each.kind for each in parameters}
        positional = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
        count = len(positional)
        if inspect.Parameter.VAR_POSITIONAL not in kinds:
            for at in self.positions:
                if not -count <= at < count:
                    raise ValueError(f"static argument {at} is not among the function's {count}")
            self.positions = {at % count for at in self.positions}
        unknown = self.names - {each.name for each in parameters}
        if unknown and inspect.Parameter.VAR_KEYWORD not in kinds:
            raise ValueError(f"static argument {min(unknown)!r} is not one of the function's")
        for at, name in enumerate(positional):
            if at in self.positions or name in self.names:
                self.positions.add(at)
                self.names.add(name)

    def hide(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments, with the static ones wrapped."""
        positions = {at + len(args) if at < 0 else at for at in self.positions}
        return (
            tuple(Static(x) if at in positions else x for at, x in enumerate(args)),
            {name: Static(x) if name in self.names else x for name, x in kwargs.items()},
        )


def call_with_static(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a function with the arguments that `hide` was given."""
    return function(*map(_shown, args), **{key: _shown(x) for key, x in kwargs.items()})
