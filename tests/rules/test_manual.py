"""The manual: its links resolve, each user's page is in both languages, and the reference leaves nothing out."""

import re
import tomllib
from pathlib import Path

import click
import pytest

from dsh_gauge.core.providers import PROVIDERS
from dsh_gauge.core.settings import Settings, route_values
from dsh_gauge.core.settings.schema import as_table, flatten, from_table
from dsh_gauge.tray.cli import root

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
FOR_CONTRIBUTORS = {"architecture.md", "benchmarks.md", "reliability.md", "simulation.md", "testing.md"}
TWINS = {ROOT / "README.md": ROOT / "README.zh.md"} | {
    page: DOCS / "zh" / page.name for page in sorted(DOCS.glob("*.md")) if page.name not in FOR_CONTRIBUTORS
}
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


in_both_languages = pytest.mark.parametrize("reference", [DOCS / "reference.md", DOCS / "zh/reference.md"], ids=name_of)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def blocks(page, language):
    return [code for kind, code in CODE_BLOCK.findall(page.read_text("utf-8")) if kind == language]


def links(page):
    """The file and the anchor of each link or picture that stays in the repository."""
    targets = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def options(command):
    return [one.opts[0] for one in command.params if isinstance(one, click.Option) and not one.hidden]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_resolve(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_page_and_picture_is_linked_to():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert {*PAGES, *(DOCS / "images").iterdir()} - linked == set()


@pytest.mark.parametrize(("english", "chinese"), TWINS.items(), ids=name_of)
def test_a_users_page_has_a_chinese_twin(english, chinese):
    assert (chinese, "") in links(english)
    assert (english, "") in links(chinese)
    assert len(anchors(chinese)) == len(anchors(english))
    assert not [target for target, _ in links(chinese) if target.stem.endswith("-en")]


@pytest.mark.parametrize(("english", "chinese"), TWINS.items(), ids=name_of)
def test_twins_give_the_same_examples(english, chinese):
    def examples(page):
        return [re.sub(r" +# .*", "", code) for _, code in CODE_BLOCK.findall(page.read_text("utf-8"))]

    assert examples(chinese) == examples(english)


@in_both_languages
def test_the_reference_names_every_command_and_option(reference):
    spans = re.findall(r"`([^`]+)`", prose(reference))
    for name, command in [("", root), *commands(root)]:
        usages = [span for span in spans if not name or span == name or span.startswith(f"{name} ")]
        assert usages, name
        for option in options(command):
            assert any(option in usage for usage in usages), (name, option)


@in_both_languages
def test_the_reference_gives_every_setting_with_its_default(reference):
    defaults, routes, *_ = map(tomllib.loads, blocks(reference, "toml"))
    assert flatten(defaults).keys() == as_table(Settings()).keys()
    assert from_table(defaults) == Settings()
    assert {key for route in routes["routes"].values() for key in route} == set(route_values.READERS)
    assert from_table(routes).routes


@in_both_languages
def test_the_reference_names_every_provider(reference):
    assert [name for name in PROVIDERS if f"`{name}`" not in prose(reference)] == []
