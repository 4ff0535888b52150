"""The manual's examples run as printed, and its references cover the product."""

import argparse
import inspect
import re
import shlex
import sys
import tomllib
from importlib import import_module
from pathlib import Path
from textwrap import dedent
from unittest.mock import MagicMock

import click
import pytest
from conftest import ROOT

import pyinfer
from pyinfer.cli.main import cli as group

BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n((?s:.*?))^```|(?<=\n\n)((?: {4}.*\n)+)', re.M)
COMMANDS = {name: group.get_command(None, name) for name in group.list_commands(None)}
PAGES = sorted(str(path.relative_to(ROOT)) for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])


def read(page):
    return (ROOT / page).read_text("utf-8")


def options_of(command):
    return {name for p in command.params if isinstance(p, click.Option) for name in (*p.opts, *p.secondary_opts)}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def check_make(*targets):
    assert set(targets) <= set(re.findall(r"^(\w+):", read("Makefile"), re.M))


def check_pip(verb, target):
    extras = tomllib.loads(read("pyproject.toml"))["project"]["optional-dependencies"]
    assert verb == "install" and target.startswith(".") and set(re.findall(r"\w+", target)) <= set(extras)


def check_dask(name, *arguments):
    pytest.importorskip(f"distributed.cli.dask_{name}").main.make_context(name, [a for a in arguments if a != "&"])


# These would install software or listen on a fixed port, so their arguments are checked instead.
CHECKED = {"make": check_make, "pip": check_pip, "dask": check_dask}


def run_shell(code, cli, monkeypatch):
    """The lines that these commands print. Each must succeed."""
    printed = []
    for line in code.replace("\\\n", " ").splitlines():
        match shlex.split(line, comments=True):
            case []:
                pass
            case ["cd", folder]:
                monkeypatch.chdir(folder)
            case ["pyinfer", name, *arguments]:
                if "--cluster" in arguments:  # parsed, and then run without; test_running.py has real clusters
                    COMMANDS[name].make_context(name, list(arguments))
                    del arguments[(at := arguments.index("--cluster")) : at + 2]
                outcome = cli(name, *arguments)
                assert outcome.exit_code == 0, f"{line}\n{outcome.output}"
                printed += outcome.stdout.splitlines()
            case [program, *arguments]:
                assert program in CHECKED, f"nothing runs or checks {line!r}"
                CHECKED[program](*arguments)
    return printed


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, cli, monkeypatch):
    """Every block counts, in order, and an indented one holds commands.

    A block with a title is a file, or an excerpt if the project has a file of that path.
    A `text` block quotes the commands above it, in order; `...` skips lines.
    """
    jobqueue = MagicMock()  # there is no SLURM here; without an address, the job runs on threads
    jobqueue.SLURMCluster().__enter__().scheduler_address = None
    monkeypatch.setitem(sys.modules, "dask_jobqueue", jobqueue)
    names, lines, printed = {}, [], iter(())
    blocks = BLOCK.findall(read(page))
    assert 2 * sum(not indented for *_, indented in blocks) == read(page).count("```"), "a fence was not understood"
    for language, title, code, indented in blocks:
        if title and (ROOT / title).is_file():
            source = map(str.strip, read(title).splitlines())
            for line in map(str.strip, code.splitlines()):
                assert line in ("", "...") or line in source, f"not in {title}: {line!r}"
        elif title:
            Path(title).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "sh" or indented:
            printed = iter(lines := run_shell(code or dedent(indented), cli, monkeypatch))
        else:
            assert language == "text", f"nothing runs this {language} block"
            for line in code.splitlines():
                assert line == "..." or line in printed, f"not printed: {line!r}, in {lines}"


@pytest.mark.parametrize("command", re.findall(r"`python -m benchmarks ([a-z][^`]*)`", read("docs/performance.md")))
def test_benchmark_commands_parse(command, monkeypatch):
    """They take minutes, so each stops once its arguments are accepted."""

    class Accepted(Exception):
        pass

    def parse(parser, *arguments):
        _, rest = original(parser, *arguments)
        assert options_in(" ".join(rest)) <= options_of(COMMANDS["infer"])  # some pass the rest on
        raise Accepted

    original = argparse.ArgumentParser.parse_known_args
    topic, *arguments = command.replace("JOB", "unseen").split()
    main = import_module(f"benchmarks.{topic}").main
    monkeypatch.setattr(argparse.ArgumentParser, "parse_known_args", parse)
    with pytest.raises(Accepted):
        main(arguments)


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
