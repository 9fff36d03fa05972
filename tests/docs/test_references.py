"""The manual keeps up with the product."""

import ast
import re

import pytest
from msgspec import inspect

import kuberoom
from kuberoom.formats.settings import Settings
from tests.docs.pages import DOCS, REFERENCE, ROOT, pages, prose
from tests.docs.references import GENERATED, documented_findings


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_page_is_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == GENERATED[name](), "run `make docs`"


def source_nodes():
    for path in (ROOT / "src").rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def test_findings_in_the_manual_and_in_the_source_agree():
    nodes = list(source_nodes())
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    raised = {
        node.args[0].value
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in {"Finding", "Obstacle"}
        if node.args and isinstance(node.args[0], ast.Constant)
    }
    raised |= {
        line.value.value
        for node in nodes
        if isinstance(node, ast.ClassDef)
        for line in node.body
        if isinstance(line, ast.Assign) and getattr(line.targets[0], "id", "") == "code"
        if isinstance(line.value, ast.Constant) and isinstance(line.value.value, str)
    }

    assert raised - documented_findings().keys() == set()
    assert documented_findings().keys() - texts == set()


def setting_keys(shape):
    if isinstance(shape, inspect.StructType):
        for field in shape.fields:
            yield field.encode_name
            yield from setting_keys(field.type)
    for inner in getattr(shape, "types", ()):
        yield from setting_keys(inner)
    for name in ("item_type", "value_type"):
        if hasattr(shape, name):
            yield from setting_keys(getattr(shape, name))


def test_every_setting_is_documented():
    code = re.findall(r"(?s)```toml.*?```|`[^`\n]+`", "\n".join(pages().values()))

    assert set(setting_keys(inspect.type_info(Settings))) <= set(re.findall(r"\w+", " ".join(code)))


@pytest.mark.parametrize("name", kuberoom.__all__)
def test_a_public_name_is_documented(name):
    assert getattr(kuberoom, name).__name__ == name
    assert re.search(rf"`{name}\b", pages()[REFERENCE / "api.md"])


def anchors(text):
    headings = re.findall(r"(?m)^#+ (.*)", prose(text))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    texts, broken = pages(), []
    for path, text in texts.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(text)):
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or (anchor and anchor not in anchors(texts[target])):
                broken.append(f"{path.relative_to(ROOT)}: {file}#{anchor}")

    assert broken == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w/-]+\.md)", pages()[ROOT / "README.md"]))

    assert listed == {path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.md")}


FOR_CONTRIBUTORS = [ROOT / "CONTRIBUTING.md", DOCS / "background" / "architecture.md"]


@pytest.mark.parametrize("page", FOR_CONTRIBUTORS, ids=lambda page: page.name)
def test_the_paths_that_a_contributor_is_sent_to_exist(page):
    paths = re.findall(r"`([a-z][\w.-]*/[\w./-]*)`", prose(pages()[page]))
    roots = ROOT, ROOT / "src", ROOT / "src" / "kuberoom"

    assert paths
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []
