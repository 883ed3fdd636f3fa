import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_snippets_run(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / link).exists(), link
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "snippet"}
    for language, code in re.findall(r"```(python|toml)\n(.*?)```", text, re.DOTALL):
        if language == "toml":
            Path("valley.toml").write_text(code, encoding="utf-8")
        else:
            exec(code, names)
