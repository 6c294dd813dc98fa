"""Draws the lines that compare.py prints as a bar chart, in SVG.

./dev bench | python3 bench/peers/chart.py > docs/speed.svg
"""

import math
import sys

LEFT, DECADE, ROW, TOP = 250, 120, 20, 46
FIGURES = {"step_us": "step", "first_s": "first step", "total_s": "whole run"}
PEERS = {"jax": "JAX", "torch": "PyTorch", "numpy": "NumPy"}


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def read_bars(lines: list[str]) -> list[tuple[bool, str, float]]:
    """Whether each one includes compiling, its label, and its ratio."""
    bars = []
    for words in map(str.split, lines):
        if len(words) < 8 or words[2] not in FIGURES or words[4] not in PEERS:
            continue
        workload, mode, figure, _, peer = words[:5]
        name = workload if mode == "jit" else f"{workload} ({mode})"
        compiles = figure != "step_us" or workload == "fresh"
        label = f"{name}: {FIGURES[figure]}, against {PEERS[peer]}"
        bars.append((compiles, label, float(words[7].removesuffix("x"))))
    return sorted(bars, key=lambda bar: (not bar[0], -bar[2]))


def main() -> None:
    bars = read_bars(sys.stdin.readlines())
    if not bars:
        sys.exit("chart.py: no line of the input is one of compare.py's")
    width, height = LEFT + 4 * DECADE, TOP + ROW * len(bars) + 8
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"')
    print(' font-family="sans-serif" font-size="11"><rect width="100%" height="100%" fill="#fff"/>')
    print(
        text(width / 2, 16, "Times as fast as the best peer; orange includes compiling", "middle")
    )
    for power in range(4):
        x = LEFT + power * DECADE
        print(f'<path d="M{x} {TOP - 4}V{height - 6}" stroke="#ccc"/>')
        print(text(x, TOP - 9, f"{10**power:,}x", "middle"))
    for row, (compiles, label, ratio) in enumerate(bars):
        y, length = TOP + row * ROW + ROW / 2, DECADE * math.log10(ratio)
        colour = "#e69f00" if compiles else "#0072b2"
        print(f'<path d="M{LEFT} {y:.0f}h{length:.1f}" stroke="{colour}" stroke-width="13"/>')
        print(text(LEFT - 12, y + 4, label, "end"))
        shown = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2f}"
        print(text(LEFT + max(length, 0) + 5, y + 4, f"{shown}x", "start"))
    print("</svg>")


if __name__ == "__main__":
    main()
