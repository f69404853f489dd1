"""A TCP relay on loopback that cuts a real connection at a chosen moment."""

import select
import socket
import threading
from contextlib import contextmanager


@contextmanager
def cutting_relay(uri, marker, occurrence=1):
    """Yield a URI that leads to `uri` until the client has sent `marker` that many times."""
    port = int(uri.rpartition(":")[2])
    stopped, seen = threading.Event(), []

    def pipe(client):
        with client, socket.create_connection(("127.0.0.1", port)) as server:
            while not stopped.is_set():
                for ready in select.select([client, server], [], [], 0.05)[0]:
                    chunk = ready.recv(1 << 20)
                    seen.extend([True] * (chunk.count(marker) if ready is client else 0))
                    if len(seen) >= occurrence:
                        stopped.set()
                    if not chunk or stopped.is_set():
                        return
                    (server if ready is client else client).sendall(chunk)

    def serve(listener):
        while not stopped.is_set():
            if select.select([listener], [], [], 0.05)[0]:
                threading.Thread(target=pipe, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve, args=[listener])
        thread.start()
        try:
            yield f"bolt://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            stopped.set()
            thread.join()
