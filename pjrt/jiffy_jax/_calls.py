"""Operations that only the plugin knows."""

from collections.abc import Mapping, Sequence
from typing import Any

from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo

# The version of a custom call whose settings are a dictionary.
_TYPED_API = 4


def custom_call(
    name: str,
    types: Sequence[Any],
    operands: Sequence[Any],
    settings: Mapping[str, int],
    has_effects: bool = False,
) -> list[Any]:
    """The results of the plugin's rule `jiffy.<name>`."""
    int64 = ir.IntegerType.get_signless(64)
    call = stablehlo.CustomCallOp(
        types,
        operands,
        f"jiffy.{name}",
        has_side_effect=has_effects,
        backend_config=ir.DictAttr.get(
            {key: ir.IntegerAttr.get(int64, int(value)) for key, value in settings.items()}
        ),
        api_version=ir.IntegerAttr.get(ir.IntegerType.get_signless(32), _TYPED_API),
    )
    return list(call.results)
