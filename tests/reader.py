"""Follows pages of the manual as a reader does: every block in turn, in one folder and one environment."""

import io
import os
import re
import shlex
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from itertools import takewhile
from pathlib import Path
from unittest import mock

from typer.testing import CliRunner

from jobs.cli.main import app
from jobs.exploring.server import Explorer

ROOT = Path(__file__).resolve().parents[1]
_EXPLORER_STOPPED_AT_ONCE = mock.patch.multiple(Explorer, open_browser=mock.Mock(), wait=mock.Mock())


def blocks(page):
    """The language, the title and the text of each fenced block."""
    text = (ROOT / page).read_text()
    found = re.findall(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```$', text, re.MULTILINE | re.DOTALL)
    assert 2 * len(found) == text.count("```"), f"{page} has a block that would not be run"
    return found


def shape(line):
    return re.sub(r"\d+(\.\d+)?", "0", line).split()


def assert_same_shape(shown, said):
    """Numbers may differ. Of a table only the headings are compared, and there must be a row."""
    shown, said = shown.splitlines(), [shape(line) for line in said.splitlines()]
    if len(shown) > 1 and re.fullmatch(r"[- ]+", shown[1]):
        assert shape(shown[0]) in said[:-2], said
    else:
        assert all(shape(line) in said for line in shown), said


def commands(script):
    """A command goes on over a backslash, and inside quotes."""
    command = ""
    for line in script.splitlines(keepends=True):
        command += line
        try:
            shlex.split(command.rstrip("\n"), comments=True)
        except ValueError:
            continue
        yield command
        command = ""
    assert not command


class Reader:
    """Commands run in this process, which spares each a second of imports, unless they are named in ``apart``."""

    def __init__(self, folder, apart=()):
        self.folder, self.apart = folder, apart
        self.exported = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        self.said = {}  # by page

    def follow(self, page):
        names, said = {}, []
        for language, title, text in blocks(page):
            with chdir(self.folder), mock.patch.dict(os.environ, self.exported):
                match language:
                    case "csv":
                        Path(title).write_text(text)
                    case "sh":
                        said.append("".join(map(self._run, commands(text))))
                    case "sql":
                        said.append(self._run(f"morphcat sql {shlex.quote(text)}"))
                        assert len(said[-1].splitlines()) > 2, f"no rows from {text}"
                    case "python":
                        with redirect_stdout(io.StringIO()) as printed:
                            exec(compile(text, page, "exec"), names)
                        said.append(printed.getvalue())
                    case "text":
                        assert_same_shape(text, said[-1])
                    case _:
                        raise AssertionError(f"{page} has a block of {language}, which cannot be run")
        self.said[page] = "".join(said)

    def _run(self, command):
        expanded = subprocess.check_output(["sh", "-c", f"printf '%s\\0' {command}"], text=True).split("\0")[:-1]
        if expanded[0] == "export":
            self.exported |= dict(word.split("=", 1) for word in expanded[1:])
            os.environ.update(self.exported)
            return ""
        own = dict(word.split("=", 1) for word in takewhile(lambda word: "=" in word, expanded))
        program, *words = expanded[len(own) :]
        if program != "morphcat" or words[0] in self.apart:
            return subprocess.check_output(command, shell=True, text=True)
        with mock.patch.dict(os.environ, own), _EXPLORER_STOPPED_AT_ONCE:
            done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0, (command, done.output)
        if "-o" in words:
            assert Path(words[words.index("-o") + 1]).exists(), command
        return done.output
