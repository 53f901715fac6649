"""Reads a Markdown page: its fenced blocks, its links and its headings."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

MARKER = r"<!-- (slow|installs|from|file)(?:: (\S+))? -->"
BLOCK = re.compile(
    r"^(?P<markers>(?: *<!--.*-->\n+)*) *```(?P<language>\S*)\n(?P<code>(?:.*\n)*?) *```$",
    re.MULTILINE,
)


@dataclass
class Block:
    line: int
    language: str
    markers: dict[str, str]
    code: str


def blocks(page: Path) -> list[Block]:
    text = page.read_text()
    return [
        Block(
            line=text.count("\n", 0, match.start("language")) + 1,
            language=match["language"],
            markers=dict(re.findall(MARKER, match["markers"])),
            code=textwrap.dedent(match["code"]),
        )
        for match in BLOCK.finditer(text)
    ]


def prose(page: Path) -> str:
    """The page with its blocks blanked out, line for line."""
    return BLOCK.sub(lambda match: "\n" * match[0].count("\n"), page.read_text())


def links(page: Path) -> list[tuple[int, str]]:
    """The line and target of each link or image that points into the project."""
    pattern = r'\]\(([^)\s]+)[^)]*\)|(?:src|href)="([^"]+)"|^\[[^\]]+\]: (\S+)'
    found = []
    for number, line in enumerate(prose(page).splitlines(), 1):
        targets = ["".join(groups) for groups in re.findall(pattern, re.sub("`[^`]*`", "", line))]
        found += [(number, target) for target in targets if not re.match(r"[a-z]+:", target)]
    return found


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
