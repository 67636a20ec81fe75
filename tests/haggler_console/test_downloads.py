import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from haggler import Unavailable
from haggler_console.downloads import Download, fetch_all
from indexer.progress import silent


@pytest.fixture
def site(tmp_path):
    (served := tmp_path / "served").mkdir()
    (served / "empty.json").write_text("[]")
    (served / "page.html").write_text("<html>Sign in</html>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_checked_files_arrive_and_are_not_fetched_twice(site, tmp_path):
    digest = hashlib.sha256(b"[]").hexdigest()
    fetch_all(
        [Download("a/x.json", f"{site}/empty.json", digest), Download("y.json", f"{site}/empty.json")],
        tmp_path,
        silent,
    )
    fetch_all([Download("y.json", f"{site}/gone.json")], tmp_path, silent)
    assert (tmp_path / "a/x.json").read_text() == (tmp_path / "y.json").read_text() == "[]"


@pytest.mark.parametrize(
    ("name", "digest", "cause"),
    [
        ("gone.json", "", "cannot download"),
        ("empty.json", "0" * 64, "wrong checksum"),
        ("page.html", "", "other than dialogues"),
    ],
)
def test_a_bad_download_leaves_no_file(site, tmp_path, name, digest, cause):
    with pytest.raises(Unavailable, match=cause):
        fetch_all([Download("x.json", f"{site}/{name}", digest)], tmp_path / "data", silent)
    assert not list((tmp_path / "data").iterdir())
