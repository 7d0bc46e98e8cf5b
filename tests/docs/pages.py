"""The manual's pages, and the examples in them.

A comment on the line before a block says how it is tested. `<!-- file: NAME -->` writes it to that
file, or applies it there if it is a diff. `<!-- not run: REASON -->` leaves it to be only parsed.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "sample_data/README.md", *sorted((ROOT / "docs").glob("*.md"))]


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    file: str | None
    is_run: bool

    def commands(self):
        """Each command's words, with the output that the page shows for it."""
        text = self.text.replace("\\\n", " ")
        if self.language == "console":
            typed = [each.partition("\n")[::2] for each in re.split(r"(?m)^\$ ", text)[1:]]
        else:
            typed = [(line, "") for line in text.splitlines() if self.language == "sh"]
        split = ((shlex.split(line, comments=True), shown) for line, shown in typed)
        return [(words, shown) for words, shown in split if words]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks_of(page):
    tokens = tokens_of(page)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence":
            remark = before.content if before and before.type == "html_block" else ""
            file = re.match(r"<!-- file: (\S+) -->", remark)
            is_run = not remark.startswith("<!-- not run: ")
            yield Block(token.info, token.content, file and file[1], is_run)
