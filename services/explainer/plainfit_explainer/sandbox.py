"""Runs an uploaded model in a process of its own, whose crash or hang spares the service.

The child gets neither the service's folder nor its secrets, and nothing from it is unpickled.
"""

import io
import os
import resource
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from plainfit.errors import PlainfitError
from plainfit.explain.models.files import load_model
from plainfit.explain.models.predictor import Facts, Predictor, cause_of

SECONDS = 120  # to load the model, and for each call
_MEMORY_BYTES = 4 * 2**30
_MAX_REPLY_BYTES = 64 * 2**20
_DONE, _FAILED = b"+", b"-"
_PREDICT, _DECIDE = b"p", b"d"
_FACTS = TypeAdapter(Facts)


class Sandbox:
    """Its predictor may be called from any thread. It blocks."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._lock = threading.Lock()
        self.facts = self._start()

    def predictor(self) -> Predictor:
        decide = partial(self._call, _DECIDE) if self.facts.decides else None
        return Predictor(partial(self._call, _PREDICT), self.facts, decide)

    def _call(self, task: bytes, rows: pd.DataFrame) -> Any:
        with self._lock:
            if not self.close.alive:
                self._start()
            reply = self._ask(task + rows.to_parquet(index=False, compression=None))
        return np.load(io.BytesIO(reply), allow_pickle=False)

    def _start(self) -> Facts:
        self._pipe, theirs = Pipe()
        # An empty entry would stand for the service's folder.
        environment = {
            name: os.pathsep.join(map(os.path.abspath, filter(None, folders.split(os.pathsep))))
            for name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")
            if (folders := os.environ.get(name))
        }
        with theirs:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                cwd="/",
                env=environment | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        self.close = weakref.finalize(self, _stop, child, self._pipe)
        try:
            return _FACTS.validate_json(self._ask(self._content))
        except PlainfitError:
            self.close()
            raise

    def _ask(self, question: bytes) -> bytes:
        cause = f"needed more than {SECONDS} s; upload a smaller one"
        try:
            self._pipe.send_bytes(question)
            reply = self._pipe.recv_bytes(_MAX_REPLY_BYTES) if self._pipe.poll(SECONDS) else b""
        except (EOFError, OSError):
            reply = b""
            cause = (
                f"crashed; check that its file is whole, and needs under {_MEMORY_BYTES >> 30} GiB"
            )
        if reply[:1] == _DONE:
            return reply[1:]
        if reply:
            raise PlainfitError(reply[1:].decode(errors="replace"))
        self.close()
        raise PlainfitError(f"The uploaded model {cause}.")


def _stop(child: "subprocess.Popen[bytes]", pipe: Connection) -> None:
    pipe.close()
    child.kill()
    child.wait()


def _serve(pipe: Connection) -> None:
    """The child. It ends when the service's end of the pipe closes."""
    model: Any = None

    def load(content: bytes) -> bytes:
        nonlocal model
        model = load_model(content)
        return _FACTS.dump_json(model.facts)

    def predict(question: bytes) -> bytes:
        import pyarrow.parquet

        rows = pyarrow.parquet.ParquetFile(io.BytesIO(question[1:])).read(use_threads=False)
        frame, reply = rows.to_pandas(use_threads=False), io.BytesIO()
        if question[:1] == _PREDICT:
            np.save(reply, model(frame))
        else:  # An empty table says that its `predict` gives no classes.
            choices = model.choices(frame, model(frame[:1]).shape[1])
            np.save(reply, np.zeros((len(frame), 0)) if choices is None else choices)
        return reply.getvalue()

    _answer(pipe, load)
    while True:
        _answer(pipe, predict)


def _answer(pipe: Connection, handle: Callable[[bytes], bytes]) -> None:
    question = pipe.recv_bytes()
    signal.alarm(SECONDS + 1)  # Ends it even if the service has died meanwhile.
    try:
        reply = _DONE + handle(question)
    except PlainfitError as error:
        reply = _FAILED + str(error).encode()
    except Exception as error:
        sentence = f"The uploaded model failed ({cause_of(error)}); check that it suits the table."
        reply = _FAILED + sentence.encode()
    signal.alarm(0)
    pipe.send_bytes(reply)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    _serve(Connection(int(sys.argv[1])))
