"""The pages of the manual, and their parts."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
REFERENCE = DOCS / "reference"


def pages():
    """Each page's path and text."""
    paths = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
    return {path: path.read_text(encoding="utf-8") for path in paths}


def blocks(language):
    """Each fenced block in this language, with the place where it starts."""
    for path, text in pages().items():
        for match in re.finditer(rf"(?ms)^```{language}\n(.*?)^```$", text):
            line = text.count("\n", 0, match.start()) + 1
            yield f"{path.relative_to(ROOT)}:{line}", match[1]


def prose(text):
    return re.sub(r"(?ms)^```.*?^```$", "", text)


def section(text, heading):
    match = re.search(rf"(?ms)^## {heading}$(.*?)(?=^## |\Z)", prose(text))
    return match[1] if match else ""
