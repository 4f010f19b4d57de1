"""Fills the marked blocks of the docs, so that no table is typed by hand."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def fill(blocks: Mapping[str, str], *, write: bool = True) -> list[str]:
    """Put each block between its markers, and return the pages that were out of date."""
    stale = []
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))):
        before = page.read_text(encoding="utf-8")
        after = _BLOCK.sub(
            lambda found: found[1] + blocks[found[2]] + found[3] if found[2] in blocks else found[0], before
        )
        if after != before:
            stale.append(page.name)
            if write:
                page.write_text(after, encoding="utf-8")
    return stale
