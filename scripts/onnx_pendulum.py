"""Trains the model of a pendulum in examples/pendulum.onnx, on a simulation.

Usage, with PyTorch, onnx and onnxscript installed: python scripts/onnx_pendulum.py
"""

from pathlib import Path

import torch
from torch import Tensor, nn

import onnx

PATH = Path(__file__).parent.parent / "examples" / "pendulum.onnx"
SECONDS = 0.05


def advance(state: Tensor, acceleration: Tensor) -> Tensor:
    speed = state[:, 1:] + SECONDS * acceleration
    return torch.cat([state[:, :1] + SECONDS * speed, speed], 1)


class Pendulum(nn.Module):  # type: ignore[misc]
    """From an angle and a speed, and a torque, to the angle and the speed a step later."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(3, 16), nn.Linear(16, 1)

    def forward(self, state: Tensor, torque: Tensor) -> Tensor:
        features = torch.cat([state[:, :1].sin(), state[:, 1:] / 4, torque / 8], 1)
        return advance(state, 10 * self.output(self.hidden(features).tanh()))


def main() -> None:
    torch.manual_seed(0)
    model = Pendulum()
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 2000)
    for _ in range(2000):
        state, torque = 2 * torch.randn(256, 2), 6 * torch.randn(256, 1)
        truth = advance(state, torque - 9.81 * state[:, :1].sin() - 0.1 * state[:, 1:])
        optimizer.zero_grad()
        nn.functional.mse_loss(model(state, torque), truth).backward()
        optimizer.step()
        schedule.step()

    batch = {0: torch.export.Dim("batch")}
    torch.onnx.export(
        model.eval(),
        (state, torque),
        PATH,
        output_names=["next_state"],
        dynamic_shapes=(batch, batch),
        external_data=False,
    )
    # The nodes' notes hold this machine's paths.
    exported = onnx.load(PATH)
    for node in exported.graph.node:
        node.ClearField("metadata_props")
    onnx.save(exported, PATH)


if __name__ == "__main__":
    main()
