"""Answer the JAR's messages, one call at a time."""

import os
import signal
import sys
from collections.abc import Mapping
from queue import Queue
from threading import Thread
from typing import Any, BinaryIO

from graphkit.model.errors import GraphkitError
from graphkit_adapters.neo4j.plugin.worker import wire
from graphkit_adapters.neo4j.plugin.worker.call import ProcedureCall
from graphkit_adapters.neo4j.plugin.worker.interface import describe


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not reach the pipe
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a Ctrl-C meant for the server; its exit ends this process
    messages: Queue[Mapping[str, Any]] = Queue()
    Thread(target=_listen, args=(sys.stdin.buffer, messages), daemon=True).start()
    conversation = _Conversation()
    while True:
        if (reply := conversation.answer(messages.get())) is not None:
            replies.writelines(wire.encode(reply))
            replies.flush()


def _listen(pipe: BinaryIO, messages: Queue[Mapping[str, Any]]) -> None:
    """The pipe closes when the server ends, even in the middle of a computation."""
    try:
        while True:
            messages.put(wire.read(pipe))
    finally:
        os._exit(0)


class _Conversation:
    """A call is "call", any "nodes" and "edges", then "run" or "forget". Only "call" and "run" get a reply."""

    def __init__(self) -> None:
        self._call: ProcedureCall | None = None

    def answer(self, message: Mapping[str, Any]) -> Mapping[str, Any] | None:
        call, self._call = self._call, None
        try:
            match message["kind"], call:
                case "describe", _:
                    return describe()
                case "call", _:
                    self._call = ProcedureCall(message)
                    return self._call.plan()
                case "nodes", ProcedureCall():
                    call.add_nodes(message)
                    self._call = call
                case "edges", ProcedureCall():
                    call.add_edges(message)
                    self._call = call
                case "run", ProcedureCall():
                    return call.run(message["facts"])
        except GraphkitError as error:
            return {"error": str(error)}
        return None
