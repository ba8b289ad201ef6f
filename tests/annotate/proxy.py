"""A proxy before the test's own server, which makes it fail, or answer as other deployments do."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

_PASSED_ON = "Authorization", "Content-Type"


@contextmanager
def proxy(server, answer, prefix="", tls=None):
    """Gives its address. `answer("GET /path", forward)` returns the response, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body, path = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.path.removeprefix(prefix)

            def forward():
                headers = {name: self.headers.get(name, "") for name in _PASSED_ON}
                return client.request(self.command, path, headers=headers, content=body)

            inside = self.path.startswith(prefix)
            if response := answer(f"{self.command} {path}", forward) if inside else httpx.Response(404):
                self.send_response_only(response.status_code)
                for name in {"location", "content-type"} & {*response.headers}:
                    self.send_header(name, response.headers[name])
                self.end_headers()
                self.wfile.write(response.content)

        do_GET = do_POST = do_PATCH = respond

    client = httpx.Client(base_url=server.url, timeout=120, trust_env=False)
    with client, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        if tls:
            listening.socket = tls.wrap_socket(listening.socket, server_side=True)
        threading.Thread(target=listening.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{listening.server_port}{prefix}"
        finally:
            listening.shutdown()
