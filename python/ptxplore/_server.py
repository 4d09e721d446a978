"""Serving the explorer and one text to this machine's browser."""

from __future__ import annotations

import hmac
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import PurePosixPath
from socketserver import ThreadingTCPServer

from . import _native

PAGE = "embed.html"
TEXT = "source.ptx"

_HOST = "127.0.0.1"
_PLAIN = "text/plain; charset=utf-8"
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript",
    ".css": "text/css",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
}
_HEADERS = {
    # The page's own policy also lets it fetch a text from another site.
    "Content-Security-Policy": "connect-src 'self'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_NOT_FOUND = b"Only the explorer is served here. The reference and the manual are part of the full site.\n"


# `HTTPServer` would look up the host's name.
class Server(ThreadingTCPServer):
    """Answers from memory, so no path can lead to a file."""

    daemon_threads = True
    # A browser asks for many of the page's parts at once.
    request_queue_size = 64

    def __init__(self, text: bytes) -> None:
        super().__init__((_HOST, 0), _Handler)
        self.text = text
        self.host = f"{_HOST}:{self.server_address[1]}"
        # Other users of the machine can reach the port too.
        self.prefix = f"/{secrets.token_urlsafe(24)}/"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        path, size = self.path.partition("?")[0], len(self.server.prefix)
        # Another site can make its own name lead here, and then sends that name.
        is_for_us = self.headers.get_all("Host") == [self.server.host]
        if not (is_for_us and hmac.compare_digest(path[:size].encode(), self.server.prefix.encode())):
            self._send(HTTPStatus.FORBIDDEN, _PLAIN, b"")
            return
        name = path[size:] or "index.html"
        body = self.server.text if name == TEXT else _native.site_file(name)
        if body is None:
            self._send(HTTPStatus.NOT_FOUND, _PLAIN, _NOT_FOUND)
        else:
            self._send(HTTPStatus.OK, _TYPES.get(PurePosixPath(name).suffix, _PLAIN), body)

    def _send(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
        self.send_response(status)
        for name, value in {**_HEADERS, "Content-Type": content_type, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        # A tab that is closed while it loads is no error.
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """A notebook would show a line for each request."""
