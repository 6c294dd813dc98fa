"""Which of a module's names the package offers."""

from typing import Any


def publish(scope: dict[str, Any]) -> None:
    """Lists a module's own functions and classes in its `__all__`, unless they are private."""
    scope["__all__"] = [
        name
        for name, value in scope.items()
        if not name.startswith("_") and getattr(value, "__module__", None) == scope["__name__"]
    ]
