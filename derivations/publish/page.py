"""The state of one page during the build: its Python namespace and its temporary directory."""

import io
import linecache
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from functools import cached_property
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill
from typing import Any

from typer.testing import CliRunner

from derivations.publish.markup import PageError, tag

COPIED_DIRECTORIES = ("data", "examples")
TERMINAL_WIDTH = 100  # Characters that fit the page's text column.
COMMAND_DEFAULTS = {"audit": {"seconds": 600}}
"""An audit that exceeds its time budget reports less, and a page must not depend on the machine's load."""


class Page(ExitStack):
    """The context passed to each directive. Leaving the `with` block removes the temporary directory.

    Attributes:
        docs_directory: The root of the Markdown pages.
        api_package: The directory of the package whose docstrings cite theorem ids.
        stash_html: Stores raw HTML and returns its Markdown placeholder.
    """

    def __init__(self, docs_directory: Path, api_package: Path, stash_html: Callable[[str], str]) -> None:
        super().__init__()
        self.docs_directory, self.api_package, self.stash_html = docs_directory, api_package, stash_html
        self.namespace: dict[str, Any] = {"__name__": "example"}
        self._block_count = 0

    @cached_property
    def directory(self) -> Path:
        directory = Path(self.enter_context(TemporaryDirectory())).resolve()
        for name in COPIED_DIRECTORIES:
            if (self.docs_directory / name).is_dir():
                shutil.copytree(self.docs_directory / name, directory / name)
        self.callback(_unload_modules, directory)
        return directory

    def save_file(self, name: str, text: str) -> None:
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def run_python(self, source: str, *, raises: bool = False) -> str:
        """Execute `source` and return its standard output. With `raises`, it must raise an exception."""
        self._block_count += 1
        name = f"example{self._block_count}.py"
        # `ProofError` quotes the source line of the failed step.
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        with self._enter_directory(), redirect_stdout(io.StringIO()) as stdout:
            try:
                exec(compile(source, name, "exec"), self.namespace)
            except Exception as error:
                if not raises:
                    raise
                print(f"{type(error).__name__}: {error}")
            else:
                if raises:
                    raise PageError(f"block {self._block_count} is marked `raises`, but ran to its end")
        return stdout.getvalue()

    def run_command(self, line: str, exit_code: int = 0) -> str:
        """Run the `statlearn` command `line`, check that it exits with `exit_code`, and return its output."""
        from derivations.cli.main import app

        program, *arguments = shlex.split(line)
        if program != "statlearn":
            raise PageError(f"only statlearn commands are run, got program={program!r}")
        environment = {"COLUMNS": str(TERMINAL_WIDTH), "NO_COLOR": "1", "FORCE_COLOR": None}
        with self._enter_directory():
            result = CliRunner().invoke(
                app,
                arguments,
                env=environment,
                catch_exceptions=False,
                prog_name=program,
                default_map=COMMAND_DEFAULTS,
            )
        if result.exit_code != exit_code:
            raise PageError(f"`{line}` exited with {result.exit_code}, not {exit_code}:\n{result.output}")
        return result.output

    @contextmanager
    def _enter_directory(self) -> Iterator[None]:
        with chdir(self.directory):
            path = sys.path.copy()
            sys.path.insert(0, str(self.directory))
            try:
                yield
            finally:
                sys.path[:] = path


def _unload_modules(directory: Path) -> None:
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") if module else "").startswith(str(directory)):
            del sys.modules[name]


def render_output(text: str, command: str = "") -> str:
    """Return the terminal output `text` as HTML, preceded by `command` if one is given."""
    prompt = tag.kbd(escape(command)) + "\n" if command else ""
    lines = "\n".join(_wrap_line(line.rstrip()) for line in text.strip("\n").splitlines())
    return tag.pre(prompt, tag.samp(escape(lines)), class_="output", data_search_exclude="")


def _wrap_line(line: str) -> str:
    """Return `line` wrapped at `TERMINAL_WIDTH`, with a hanging indent."""
    margin = " " * (len(line) - len(line.lstrip()) + 4)
    return fill(line, TERMINAL_WIDTH, subsequent_indent=margin, break_on_hyphens=False)
