"""The plugin's row in the user's `cordis.patch.yml`."""

import pytest

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.install import plugin
from dsh_gauge.core.install.patch_file import PatchFile

ROWS = """\
# 我的设置
- id: llm   # keep
  disabled: !!js "ctx.get('x') === 1"
  config:
    note: |
      two
      lines

- insert:
    - {id: mine, name: './mine.mjs'}
# the end
"""


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeff" + ROWS.replace("\n", "\r\n"),
        ROWS.replace("\n", "\r"),
        ROWS.removesuffix("\n"),
        f"---\n{ROWS}...\n",
        "  - id: indented\n    disabled: true\n",
        "[]",
        "# comment\r\n[]  # empty\r\n",
        "[\n  {id: a},  # first\n  {id: b},\n]\n",
        "- &base {id: a}\n- <<: *base\n  id: b\n",
    ],
)
def test_the_row_goes_in_once_and_comes_out_leaving_every_byte(home, text):
    home.patch.write_bytes(text.encode())
    theirs = list(PatchFile(home.patch).rows())
    plugin.install(home)
    installed = home.patch.read_bytes()
    *kept, _, ours = PatchFile(home.patch).rows()
    assert kept == theirs and ours["id"] == "gauge" and (home.harness / ours["name"]).is_file()
    assert installed.count(b"\r\n") in (0, installed.count(b"\n"))
    plugin.install(home)
    assert home.patch.read_bytes() == installed
    plugin.uninstall(home)
    assert home.patch.read_bytes() == text.encode() and not home.plugin.exists()


@pytest.mark.parametrize(("text", "left"), [(None, None), ("", None), ("# only a comment\n", "# only a comment\n[]\n")])
def test_an_uninstall_leaves_no_file_that_the_harness_would_refuse(home, text, left):
    if text is not None:
        home.patch.write_text(text)
    plugin.install(home)
    assert plugin.is_installed(home)
    plugin.uninstall(home)
    assert (home.patch.read_text() if home.patch.exists() else None) == left


def test_our_entry_is_found_after_the_user_has_reformatted_it_into_their_own_row(home):
    before = "- insert:\n  - id: mine\n    name: ./mine.mjs\n"
    ours = '  - id: gauge\n    name: "./gauge/plugin/0ld/index.mjs"\n'
    home.patch.write_text(f"{before}{ours}  # next\n- id: llm\n")
    plugin.install(home)
    assert "0ld" not in home.patch.read_text()
    plugin.uninstall(home)
    assert home.patch.read_text() == f"{before}  # next\n- id: llm\n"


def test_a_linked_file_stays_a_link_and_keeps_its_mode(home, tmp_path):
    target = tmp_path / "dotfiles.yml"
    target.write_text("[]\n")
    target.chmod(0o644)
    home.patch.symlink_to(target)
    plugin.install(home)
    assert home.patch.is_symlink() and "gauge" in target.read_text() and target.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("- id: a\n- id: [b\n", "line 3"),
        ("- id: a\n\tname: b\n", "line 2"),
        ("\nid: a\n", "line 2: the Harness expects a list"),
        ("- id: a\n- just text\n", "line 2: the Harness expects a list"),
        ("- id: a\n- id: \x01\n", "line 2"),
        ("- a: " + "[" * 3000, "nested too deeply"),
        ("- &a {id: *a}\n", "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_gets_a_message_and_is_left_as_it_is(home, text, said):
    home.patch.write_text(text)
    with pytest.raises(GaugeError) as caught:
        plugin.install(home)
    assert said in words_for("en").error(caught.value) and home.patch.read_text() == text
