"""A push service on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

SECRET = "t0ps3cr3tT0ken"


class Phone:
    """`pushes` has what it accepted, and `tries` counts every request. `status` None hangs up with no answer."""

    def __init__(self):
        self.pushes, self.paths, self.tries, self.status = [], [], 0, 200
        self.refused_word = None
        self.answers = threading.Event()
        self.answers.set()
        phone = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                text = self.rfile.read(int(self.headers["Content-Length"])).decode()
                status = 400 if phone.refused_word and phone.refused_word in text else phone.status
                phone.tries += 1
                phone.answers.wait()
                if status is None:
                    return
                if status == 200:
                    phone.paths.append(self.path)
                    phone.pushes.append(json.loads(text) if text.startswith("{") else dict(parse_qsl(text)))
                # Real services quote the request in their errors.
                answer = json.dumps({"path": self.path}).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(answer)))
                self.end_headers()
                self.wfile.write(answer)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"json://{self.host}/{SECRET}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def titles(self):
        return [push["title"] for push in self.pushes]

    def close(self):
        self.answers.set()
        self._server.shutdown()
        self._server.server_close()
