"""Runs an audit in a child process, so that the estimator cannot hang it, end it or write to its report.

The child sends a provisional verdict before each attempt, which stands if the child then fails; the name of
each estimator call, and None when it returns; each final verdict, in a tuple; or an `EstimatorLoadError`.
"""

import math
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from threading import Thread
from typing import Any
from unittest.mock import patch

import psutil

from derivations.laws.catalogue import get_kind_laws
from derivations.laws.estimator_adapter import observer
from derivations.laws.loading import EstimatorLoadError, load, validate_keywords
from derivations.laws.outcomes import EstimatorRaised, LawSettings, LawSkipped, LawVerdict

MIN_CALL_TIMEOUT_SECONDS = 5
MIN_IDLE_TIMEOUT_SECONDS = 30  # Outside estimator calls, which includes importing the estimator.


def audit_in_subprocess(
    target: str, kind: str, settings: LawSettings, seconds: float
) -> Iterator[LawVerdict]:
    """Yield the verdict of each law of `kind` on `load(target)`.

    If the child exits, or one estimator call exceeds `seconds`, the current law is refused. A new child runs
    the remaining laws if `seconds` has not elapsed; otherwise they are skipped.
    """
    laws, deadline = list(get_kind_laws(kind)), math.inf
    multiprocessing.set_forkserver_preload(["derivations.laws.runner"])
    while laws and (seconds_left := min(seconds, deadline - time.monotonic())) >= 0:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        arguments = sender, target, laws, kind, settings, seconds_left
        child = multiprocessing.Process(target=_run_child, args=arguments)
        # The child starts as `python -c`, where a random.py in the working directory shadows the real one.
        with patch.dict(os.environ, PYTHONSAFEPATH="1"):
            child.start()
        verdict, call, timeout = None, None, max(seconds, MIN_IDLE_TIMEOUT_SECONDS)
        try:
            # `sender` stays open here, so the child's exit shows on its sentinel and never as EOF.
            while laws and receiver in wait([receiver, child.sentinel], min(timeout, 1e6)):
                match message := receiver.recv():
                    case EstimatorLoadError():
                        raise message
                    case LawVerdict():
                        verdict, deadline = message, min(deadline, time.monotonic() + seconds)
                    case (final_verdict,):
                        del laws[0]
                        verdict = LawVerdict(laws[0]) if laws else None
                        yield final_verdict
                    case _:
                        call = message
                timeout = max(seconds, MIN_CALL_TIMEOUT_SECONDS if call else MIN_IDLE_TIMEOUT_SECONDS)
            status = child.exitcode
        finally:
            with suppress(psutil.NoSuchProcess):
                for descendant in psutil.Process(child.pid).children(recursive=True):
                    descendant.kill()
            child.kill()
            child.join()
        if laws:
            failure = f"timed out after {timeout:g} s" if status is None else f"exited with status {status}"
            if verdict is None:
                raise EstimatorLoadError(f"While importing {target!r}, the process {failure}.")
            cause = EstimatorRaised(f"the process {failure}" + f" in {call}" * bool(call))
            del laws[0]
            yield replace(verdict, cause=verdict.cause or cause)
    reason = LawSkipped(f"not run: the estimator's process ended, and seconds={seconds:g} had elapsed")
    yield from (LawVerdict(law, 0, reason) for law in laws)


def _run_child(
    sender: Connection, target: str, laws: Any, kind: str, settings: LawSettings, seconds: float
) -> None:
    """Run `laws` on `load(target)` with standard output redirected, and send the messages to `sender`."""
    from derivations.laws.runner import run_laws

    os.dup2(2, 1)
    sys.stdout = sys.stderr
    os.environ.pop("PYTHONSAFEPATH", None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C, and kills this process.
    Thread(target=_exit_with_parent, args=[multiprocessing.parent_process()], daemon=True).start()
    observer.set(sender.send)
    try:
        validate_keywords(factory := load(target), kind)
    except EstimatorLoadError as error:
        return sender.send(error)
    for verdict in run_laws(laws, factory, kind, settings, seconds):
        sender.send((verdict,))


def _exit_with_parent(parent: Any) -> None:
    parent.join()
    os._exit(1)
