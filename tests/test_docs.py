"""The manual as a git host shows it. The build of the site checks its own links."""

import re

import pytest
from support.manual import PAGES


def without_code(page):
    return re.sub(r"(?ms)^ *```.*?```", "", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    text = re.sub(r"`[^`\n]*`", "", without_code(page))
    for target, anchor in re.findall(r'(?:\]\(|<img src=")(?!https://)([^)#"]*)#?([^)"]*)', text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", without_code(path), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, f"{target}#{anchor}"
