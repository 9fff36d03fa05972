"""A mutating webhook on loopback that adds a container of 2 CPUs. Arguments: PORT CERT KEY."""

import base64
import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROXY = {"name": "proxy", "image": "proxy", "resources": {"requests": {"cpu": "2"}}}
PATCH = json.dumps([{"op": "add", "path": "/spec/containers/-", "value": PROXY}])


class Injector(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        review["response"] = {
            "uid": review.pop("request")["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": base64.b64encode(PATCH.encode()).decode(),
        }
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    port, certificate, key = sys.argv[1:]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = ThreadingHTTPServer(("127.0.0.1", int(port)), Injector)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
