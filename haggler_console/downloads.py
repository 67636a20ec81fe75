"""Downloads the CraigslistBargain data (He et al. 2018), and checks what arrives."""

import hashlib
import shutil
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from haggler.dialogues import read_dialogues
from haggler.errors import InvalidInput, Unavailable
from indexer.progress import Progress

_LISTINGS = (
    "https://raw.githubusercontent.com/stanfordnlp/cocoa/52fb2d47a28537c7892f146a8972a75bcde4812c"
    "/craigslistbargain/scraper/data/negotiation/craigslist_{}.json"
)
_LISTING_DIGESTS = {
    "bike": "ef71991b7d1b5cd0f261806f3842b62b9bf08c7754b99f36ca5d3d5c73f87630",
    "car": "7be8d053ffdaf4d194ac73658d9d4bcb3826aec5517e7ffbccf64145bc7be2d5",
    "electronics": "681f7fccdae9b489caace2acb103c4fc0cc9b08d49a7da23526a45bc548bdcb5",
    "furniture": "32af880c25c9215d7653e92f325671eb6e3d19096ea0645585c58b0e2ee2094b",
    "housing": "de9b8678ab32dc69fcf36dda0ccf8533ba5aa0805116b7f7a20ba5c2f8424d17",
    "phone": "89a7d28e8f79ff7a59a02cf0fc78280e2e19ed1cece1b75e5303f8599e169fd2",
}
_DIALOGUES = "https://worksheets.codalab.org/rest/bundles/{}/contents/blob/"
_DIALOGUE_BUNDLES = {
    "train": "0xda2bae7241044dbaa4e8ebb02c280d8f",
    "validation": "0xb0fe71ca124e43f6a783324734918d2c",
    "test": "0x54d325bbcfb2463583995725ed8ca42b",
}
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Download:
    """With no digest, the file must read as dialogues."""

    path: str
    url: str
    sha256: str = ""


CRAIGSLIST = (
    *(
        Download(f"listings/craigslist_{name}.json", _LISTINGS.format(name), digest)
        for name, digest in _LISTING_DIGESTS.items()
    ),
    *(
        Download(f"dialogues/{split}.json", _DIALOGUES.format(bundle))
        for split, bundle in _DIALOGUE_BUNDLES.items()
    ),
)


def fetch_all(downloads: Sequence[Download], folder: Path, progress: Progress) -> None:
    """A file appears only once it is whole and checked, and one that is already there is left alone."""
    for number, download in enumerate(downloads):
        progress("Downloading", number, len(downloads))
        target = folder / download.path
        if target.exists():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_suffix(".partial")
        try:
            _fetch(download, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _fetch(download: Download, path: Path) -> None:
    try:
        with urllib.request.urlopen(download.url, timeout=_TIMEOUT_SECONDS) as reply, path.open("wb") as file:
            shutil.copyfileobj(reply, file)
    except (OSError, HTTPException) as error:
        raise Unavailable(f"cannot download {download.url}: {getattr(error, 'reason', error)}") from None
    if download.sha256:
        if hashlib.sha256(path.read_bytes()).hexdigest() != download.sha256:
            raise Unavailable(f"{download.url} sent a file with the wrong checksum")
        return
    try:
        read_dialogues(path)
    except InvalidInput:
        raise Unavailable(f"{download.url} sent something other than dialogues") from None
