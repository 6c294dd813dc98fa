"""A page's Python blocks run in order, and each prints the text block after it, or nothing."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```\n)?", re.DOTALL)
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("licenses/*.md")])
TEXTS = {str(page.relative_to(ROOT)): page.read_text(encoding="utf-8") for page in PAGES}


@pytest.mark.parametrize("page", [page for page, text in TEXTS.items() if BLOCK.search(text)])
def test_the_examples_print_what_the_page_says(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    blocks, scope = BLOCK.findall(TEXTS[page]), {}
    for code, printed in blocks:
        exec(code, scope)
        assert capsys.readouterr().out == printed


def test_the_tutorials_c_program_runs_the_model_that_it_exports(capsys, tmp_path, monkeypatch):
    page = "docs/tutorial.md"
    test_the_examples_print_what_the_page_says(page, capsys, tmp_path, monkeypatch)
    [(code, printed)] = re.findall(r"```c\n(.*?)```\n\n```text\n(.*?)```", TEXTS[page], re.DOTALL)
    Path("use.c").write_text(code)
    subprocess.check_call(["cc", "-O2", "use.c", "sine.c", "-lm"])
    assert subprocess.check_output(["./a.out"], text=True) == printed


def without_code(text):
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


@pytest.mark.parametrize("page", TEXTS)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", without_code(TEXTS[page])):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", without_code(target.read_text("utf-8")), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
