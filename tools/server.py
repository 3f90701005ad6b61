"""A static file server on loopback."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class QuietHandler(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        # A rebuild shows on the next reload.
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    # A browser opens more connections at once than the default queue holds.
    request_queue_size = 64


def serve(folder: Path, port: int = 0, handler: type[QuietHandler] = QuietHandler) -> Server:
    """A server that is bound but not yet serving. Port 0 takes any free one."""
    return Server(("127.0.0.1", port), partial(handler, directory=str(folder)))
