"""Arguments that a transform must pass on as they are, and not trace."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


class _Static:
    """To a tree, this is a setting, whatever it holds."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Static) or type(self.value) is not type(other.value):
            return False
        if isinstance(self.value, float):
            return repr(self.value) == repr(other.value)
        return self.value is other.value or self.value == other.value

    def __hash__(self) -> int:
        return hash(self.value)


def _hidden(name: int | str, value: object) -> _Static:
    try:
        hash(value)
    except TypeError:
        raise TypeError(
            f"static argument {name!r} must be hashable, and this {type(value).__name__} is not; "
            "use a tuple for a list, and leave tensors out of the static arguments"
        ) from None
    return _Static(value)


def _shown(value: object) -> object:
    return value.value if isinstance(value, _Static) else value


class StaticArguments:
    """Some of a function's parameters, whether they are passed by position or by name."""

    def __init__(
        self,
        function: Callable[..., Any],
        positions: int | Iterable[int] = (),
        names: str | Iterable[str] = (),
    ) -> None:
        self._function = function
        self._positions = {positions} if isinstance(positions, int) else set(positions)
        self._names = {names} if isinstance(names, str) else set(names)
        if self:
            self._match_signature()

    def __bool__(self) -> bool:
        return bool(self._positions or self._names)

    def _match_signature(self) -> None:
        import inspect

        try:
            parameters = inspect.signature(self._function).parameters.values()
        except (TypeError, ValueError):
            return
        kinds = {each.kind for each in parameters}
        positional = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
        count = len(positional)
        if inspect.Parameter.VAR_POSITIONAL not in kinds:
            for at in self._positions:
                if not -count <= at < count:
                    raise ValueError(f"static argument {at} is not among the function's {count}")
            self._positions = {at % count for at in self._positions}
        if inspect.Parameter.VAR_KEYWORD not in kinds:
            for name in self._names - {each.name for each in parameters}:
                raise ValueError(f"static argument {name!r} is not one of the function's")
        for at, name in enumerate(positional):
            if at in self._positions or name in self._names:
                self._positions.add(at)
                self._names.add(name)

    def hide(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments, with the static ones made into settings."""
        given = list(args)
        for at in self._positions:
            if -len(args) <= at < len(args):
                given[at] = _hidden(at, args[at])
        named = {key: _hidden(key, x) if key in self._names else x for key, x in kwargs.items()}
        return tuple(given), named


def call_with_static(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a function with the arguments that `hide` was given."""
    return function(*map(_shown, args), **{key: _shown(x) for key, x in kwargs.items()})
