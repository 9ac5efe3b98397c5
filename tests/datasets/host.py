"""A loopback stand-in for the data hosts, with the faults that they are known to have."""

import hashlib
import io
import json
import tarfile
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlsplit


def checksum(content, algorithm="sha256"):
    return f"{algorithm}:{hashlib.new(algorithm, content).hexdigest()}"


def tar(members, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode, **{"compresslevel": 1} if "gz" in mode else {}) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path = self.server, urlsplit(self.path).path
        resumes = host.ranges and not path.startswith("/api/records/")  # Zenodo's API ignores Range
        wanted = self.headers.get("Range") if resumes else None
        host.requests.append((self.path, wanted))
        if "python-requests" in self.headers["User-Agent"]:  # as Zenodo does
            return self.reply(403, b"say who you are")
        fault = host.faults[path].pop(0) if host.faults[path] else None
        if path not in host.files:
            return self.reply(404, b"not found")
        if isinstance(fault, tuple):
            return self.reply(fault[0], b"try later", fault[1])
        whole = host.files[path][::-1] if fault == "corrupt" else host.files[path]
        start = int(wanted.removeprefix("bytes=").rstrip("-")) if wanted else 0
        if wanted and start >= len(whole):
            return self.reply(416, b"")
        headers = {"Content-Range": f"bytes {start}-{len(whole) - 1}/{len(whole)}"} if wanted else {}
        return self.reply(206 if wanted else 200, whole[start:], headers, cut=fault == "cut")

    def reply(self, status, body, headers=None, cut=False):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *_):
        pass


class Host(ThreadingHTTPServer):
    """`faults[path]` lists what the next requests get: "cut", "corrupt" or (status, headers)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests, self.waits = {}, defaultdict(list), [], []
        self.ranges = True
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def add(self, path, content):
        self.files[path] = content
        return f"http://{self.address}{path}"

    def add_record(self, number, files):
        """A Zenodo record, as GET /api/records/<number> describes it."""
        for key, content in files.items():
            self.add(f"/records/{number}/files/{quote(key)}", content)
        listing = [
            {
                "id": f"0000-{i}",
                "key": key,
                "size": len(content),
                "checksum": checksum(content, "md5"),
                "links": {"self": self.add(f"/api/records/{number}/files/{quote(key)}/content", content)},
            }
            for i, (key, content) in enumerate(files.items())
        ]
        return self.add(f"/api/records/{number}", json.dumps({"id": number, "files": listing}).encode())
