#!/usr/bin/env python3
"""serve.py FOLDER COMMAND: serves FOLDER on loopback, as $URL, while the shell command runs.

It also answers as a proxy for itself. Each request's target is added to the file `requests`.
"""

import http.server
import os
import subprocess
import sys
import threading
import urllib.parse


class Handler(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *arguments):
        super().__init__(*arguments, directory=sys.argv[1])

    def do_GET(self):
        with open("requests", "a") as log:
            print(self.path, file=log)
        self.path = urllib.parse.urlsplit(self.path).path
        super().do_GET()

    def log_message(self, *_):
        pass


server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
environment = {name: text for name, text in os.environ.items() if not name.lower().endswith("_proxy")}
environment["URL"] = f"http://127.0.0.1:{server.server_port}"
sys.exit(subprocess.call(sys.argv[2], shell=True, env=environment))
