import json
import os
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from haggler import limits
from indexer.files import downloads, photos


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        name = self.path.strip("/")
        target = {"moved": "/photo", "loop": "/loop", "away": "file:///photo.jpg"}.get(name)
        self.send_response(302 if target else 404 if name == "gone" else 200)
        self.send_header("Location", target or "")
        self.send_header("Content-Type", "text/html" if name == "page" else "image/jpeg")
        if name == "cut":
            self.send_header("Content-Length", "99")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(bytes(2000) if name == "large" else b"picture")
            for _ in range(100 if name == "slow" else 0):
                time.sleep(0.05)
                self.wfile.write(b".")

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("HAGGLER_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


ALLOWED = {"download_photos": True, "allow_private_urls": True}


@pytest.mark.parametrize(
    "cell", ["p/a b.jpg|p/c.png", "p/a b.jpg, p/c.png", r"p\a b.jpg;p\c.png", "['p/a b.jpg', 'p/c.png']"]
)
def test_paths_are_relative_to_the_file(read_column, tmp_path, cell):
    assert read_column("Images", cell)[0].listing.photos == (tmp_path / "p/a b.jpg", tmp_path / "p/c.png")


def test_a_count_or_a_pipe_is_not_a_photo(read_column, tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    assert [row.listing.photos for row in read_column("photos", "3", "yes", "pipe.jpg")] == [(), (), ()]


def test_too_many_photos_cost_only_the_extra_ones(read_column):
    [row] = read_column("photos", "|".join(f"{n}.jpg" for n in range(30)))
    assert (len(row.listing.photos), len(row.notes)) == (limits.PHOTOS, 1)


def test_a_scraped_post_has_only_the_photos_that_exist(read, tmp_path):
    (tmp_path / "a.jpg").touch()
    post = {"title": "Lamp", "post_id": "1", "item": "", "image_urls": [], "images": ["a.jpg", "b.jpg"]}
    assert read(json.dumps([post]), "posts.json")[0].listing.photos == (tmp_path / "a.jpg",)


def test_links_are_downloaded_on_request_and_once(read_column, server):
    link = f"{server.url}/moved"
    assert (read_column("image_url", link)[0].notes, server.asked) == ((photos.LINKS,), [])
    for _ in range(2):
        rows = read_column("image_url", link, link, **ALLOWED)
        assert [row.listing.photos[0].read_bytes() for row in rows] == [b"picture"] * 2
    assert server.asked == ["/moved", "/photo"]


def test_a_private_address_is_not_asked(read_column, server):
    [row] = read_column("image_url", f"{server.url}/photo", download_photos=True)
    assert (row.listing.photos, row.notes, server.asked) == ((), (downloads.PRIVATE,), [])


def test_a_redirect_is_checked_like_the_link(read_column, server, monkeypatch):
    answers = iter([True, False])
    monkeypatch.setattr(downloads, "is_public", lambda address: next(answers))
    [row] = read_column("image_url", f"{server.url}/moved", download_photos=True)
    assert (row.notes, server.asked) == ((downloads.PRIVATE,), ["/moved"])


def test_an_upload_opens_nothing(read_column, server):
    rows = read_column("photo", "a.jpg", f"{server.url}/photo", open_photos=False, **ALLOWED)
    assert ([row.listing.photos for row in rows], server.asked) == ([(), ()], [])


@pytest.mark.parametrize(
    ("name", "note"),
    [
        *((name, downloads.FAILED) for name in ("gone", "page", "cut", "loop", "away")),
        ("large", downloads.TOO_LARGE),
        ("slow", downloads.TOO_SLOW),
    ],
)
def test_a_bad_download_costs_the_photo_and_not_the_listing(read_column, server, monkeypatch, name, note):
    monkeypatch.setattr(limits, "PHOTO_BYTES", 1000)
    if name == "slow":
        monkeypatch.setattr(downloads, "SECONDS", 0.3)
    started = time.monotonic()
    [row] = read_column("image_url", f"{server.url}/{name}", **ALLOWED)
    assert (row.listing.photos, row.problem, row.notes) == ((), "", (note,))
    assert time.monotonic() - started < 4


def test_only_public_addresses_pass_the_check():
    private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.9 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1"
    wrapped = "fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"
    assert not any(map(downloads.is_public, f"{private} {wrapped}".split()))
    assert all(map(downloads.is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))
