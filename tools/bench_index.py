"""The indexes that the benchmark serves: made-up ones, and a recording of real pages."""

import gzip
import json
import re
import subprocess
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

JSON_PAGE = "application/vnd.pypi.simple.v1+json"
# The text to serve at each path.
Site = dict[str, str]


def metadata(name: str, version: str, requires: list[str]) -> str:
    extras = sorted(set(re.findall(r"""extra *== *["'](.*?)["']""", " ".join(requires))))
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Provides-Extra: {extra}" for extra in extras] + [f"Requires-Dist: {line}" for line in requires]
    return "\n".join(lines) + "\n"


def add_project(site: Site, name: str, releases: dict[str, list[str]], files_each: int = 1) -> None:
    tags = ["py3-none-any"] + [
        f"cp3{number % 9}-cp3{number % 9}-linux_other{number}" for number in range(1, files_each)
    ]
    files = []
    for version, requires in releases.items():
        names = [f"{name}-{version}-{tag}.whl" for tag in tags]
        files += [{"filename": file, "url": f"/files/{file}", "hashes": {}, "core-metadata": True} for file in names]
        site[f"/files/{names[0]}.metadata"] = metadata(name, version, requires)
    site[f"/simple/{name}/"] = json.dumps({"meta": {"api-version": "1.0"}, "name": name, "files": files})


def backtracking(versions: int) -> Site:
    """`a` and `b<=1.1`: only the oldest `a` will do."""
    site: Site = {}
    add_project(site, "a", {f"1.{number}": [f"b==1.{number}"] for number in range(1, versions + 1)})
    add_project(site, "b", {f"1.{number}": [] for number in range(1, versions + 1)})
    return site


def tree(packages: int, versions: int, files_each: int) -> Site:
    """`p0`, in which each package needs the next four."""
    site: Site = {}
    for number in range(packages):
        needs = [f"p{child}>=1" for child in range(4 * number + 1, min(4 * number + 5, packages))]
        add_project(site, f"p{number}", {f"1.{minor}": needs for minor in range(versions)}, files_each)
    return site


def recording(file: Path, program: str, roots: list[str], flags: list[str], variables: dict[str, str]) -> Site:
    """The real pages of the packages that `roots` need, and the chosen files' dependencies. It is made once."""
    if file.exists():
        return dict(json.loads(file.read_text()))

    def ask(*words: str) -> str:
        return subprocess.run([program, *words, *flags], env=variables, capture_output=True, text=True).stdout

    index = subprocess.check_output(["python3", Path(__file__).with_name("default_index.py")], text=True).strip()
    site: Site = {}
    for package in json.loads(ask("resolve", "--json", *roots))["packages"]:
        request = urllib.request.Request(f"{index}/{package['name']}/", headers={"Accept": JSON_PAGE})
        with urllib.request.urlopen(request) as response:
            page = json.load(response)
        text = metadata(
            package["name"], package["version"], json.loads(ask("inspect", "--json", package["url"]))["requires"]
        )
        for entry in page["files"]:
            entry.update({"url": f"/files/{entry['filename']}", "core-metadata": True})
            entry.pop("data-dist-info-metadata", None)
            if entry["filename"].split("-")[1:2] == [package["version"]]:
                site[entry["url"] + ".metadata"] = text
        site[f"/simple/{package['name']}/"] = json.dumps(page)
    file.write_text(json.dumps(site))
    return site


@contextmanager
def serving(site: Site, latency_ms: int) -> Iterator[str]:
    packed = {path: gzip.compress(text.encode(), 1) for path, text in site.items()}

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def log_message(self, format: str, *arguments: object) -> None:
            pass

        def do_GET(self) -> None:
            time.sleep(latency_ms / 1000)
            is_page = self.path.startswith("/simple/") and self.path in site
            body = packed[self.path] if is_page else site.get(self.path, "").encode()
            self.send_response(200 if self.path in site else 404)
            self.send_header("Content-Type", JSON_PAGE if is_page else "text/plain")
            self.send_header("Cache-Control", "max-age=600")
            self.send_header("Content-Length", str(len(body)))
            if is_page:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(body)

    class Server(ThreadingHTTPServer):
        request_queue_size = 512

        def handle_error(self, request: object, client_address: object) -> None:
            pass  # Clients hang up on their guesses.

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
