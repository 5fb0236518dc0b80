"""The entry point of the `statlearn` command."""

import atexit
import errno
import gc
import io
import sys
from collections.abc import Buffer
from typing import TextIO, override

import typer

from derivations.cli.audit import audit
from derivations.cli.check import check
from derivations.cli.prove import prove

app = typer.Typer(
    help="Statistical learning theory that checks itself.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for command in (prove, check, audit):
    app.command()(command)


class PipeWriter(io.FileIO):
    """Discards writes to a closed pipe. Typer and Rich would exit 1, the status of a failed proof."""

    @override
    def write(self, data: Buffer, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL.
                raise
            return memoryview(data).nbytes


def wrap_output(stream: TextIO) -> TextIO:
    """Return `stream` wrapped to ignore a closed pipe and to escape characters that its encoding lacks."""
    buffer = stream.buffer if stream.isatty() else io.BufferedWriter(PipeWriter(stream.fileno(), "w", False))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)


def main() -> None:
    sys.stdout, sys.stderr = (stream and wrap_output(stream) for stream in (sys.stdout, sys.stderr))
    # Terms are interned for the whole run, so garbage collection frees nothing, even at exit.
    gc.set_threshold(200_000, 100)
    atexit.register(gc.freeze)
    app(prog_name="statlearn")
