"""A page's Python blocks run in order, and each prints the text block after it, or nothing."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```\n)?", re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/linalg.md", "docs/python.md"])
def test_the_examples_print_what_the_page_says(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks, scope = BLOCK.findall((ROOT / page).read_text(encoding="utf-8")), {}
    assert blocks
    for code, printed in blocks:
        exec(code, scope)
        assert capsys.readouterr().out == printed
