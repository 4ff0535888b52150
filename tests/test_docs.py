"""The manual's examples run as printed, and its references cover the product."""

import inspect
import re
import shlex
from pathlib import Path

import click
import pytest
from conftest import ROOT

import pyinfer
from pyinfer.cli.main import cli as group

FENCE = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.M | re.S)
SET_UP = ("make", "git", "pip")
COMMANDS = {name: group.get_command(None, name) for name in group.list_commands(None)}
PAGES = sorted(str(path.relative_to(ROOT)) for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])


def read(page):
    return (ROOT / page).read_text("utf-8")


def options_of(command):
    return {name for p in command.params if isinstance(p, click.Option) for name in (*p.opts, *p.secondary_opts)}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/api.md"])
def test_examples_run(page, cli, monkeypatch):
    """A block with a title is a file. A `text` block quotes the commands above it, in order; `...` skips lines."""
    names, printed, ran = {}, iter(()), 0
    for language, title, code in FENCE.findall(read(page)):
        if title:
            Path(title).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page, "exec"), names)
            ran += 1
        elif language == "sh":
            lines = []
            for program, *arguments in filter(None, (shlex.split(line, comments=True) for line in code.splitlines())):
                if program == "cd":
                    monkeypatch.chdir(*arguments)
                elif program not in SET_UP:
                    assert program == "pyinfer"
                    outcome = cli(*arguments)
                    assert outcome.exit_code == 0, outcome.output
                    lines += outcome.stdout.splitlines()
                    ran += 1
            printed = iter(lines)
        else:
            assert language == "text", f"nothing runs this {language} block"
            for line in code.splitlines():
                assert line == "..." or line in printed, f"not printed: {line!r}, in {lines}"
    assert ran


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_every_command_and_option(name):
    page = read("docs/cli.md")
    shared = "".join(re.findall(r"^## .*?(?=^##)", page, re.M | re.S))
    section = re.search(rf"^### `{name}\b.*?(?=^##|\Z)", page, re.M | re.S)
    assert section, f"docs/cli.md lacks {name}"
    assert options_of(COMMANDS[name]) <= options_in(shared + section[0])
    assert options_in(section[0]) <= options_of(COMMANDS[name])


def test_the_reference_has_no_other_commands():
    assert set(re.findall(r"^### `(\w+)", read("docs/cli.md"), re.M)) == set(COMMANDS)


def test_the_reference_has_every_exported_name_with_its_parameters():
    page = read("docs/api.md")
    for name in pyinfer.__all__:
        if inspect.isclass(exported := getattr(pyinfer, name)):
            assert f"`{name}`" in page
            continue
        listed = re.search(rf"`{name}\((.*?)\)`", page)
        assert listed, f"docs/api.md lacks {name}"
        named = [p.name for p in inspect.signature(exported).parameters.values() if p.kind != p.VAR_KEYWORD]
        assert [word for word in listed[1].split(", ") if not word.startswith("*")] == named
    assert set(re.findall(r"^\| `(\w+)\(", page, re.M)) <= set(pyinfer.__all__)


@pytest.mark.parametrize("page", PAGES)
def test_links_and_quoted_commands_are_real(page):
    text = read(page)
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    for name, rest in re.findall(r"(?:^ {4}|`)pyinfer ([a-z]+)([^`\n]*)", text, re.M):
        assert options_in(rest) <= options_of(COMMANDS[name]) | {"--help"}, f"{name}{rest}"
