"""The names that people and scrapers give their columns."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from indexer.files.currencies import currencies_of
from indexer.files.prices import SCALES

# For each field, best first. A name after "?" has other uses too: it counts only when no better name is
# there and the column's values bear it out.
_NAMES = {
    "title": """title, item name, product name, listing name, headline, marketplace listing title, titel,
        titre, título, titolo, tytuł, judul, başlık, rubrik, заголовок, название, назва, наименование, 标题,
        タイトル, 商品名, 제목
        ? name, heading, subject, item, product, listing, ad, article, artikel, bezeichnung, produkt, nom,
        nombre, producto, nome, produto, nazwa, naam, nama, товар, book title, car, car name, vehicle name, vehicle""",
    "description": """description, desc, full description, body text, description text, beschreibung,
        descripción, descrição, descrizione, beschrijving, omschrijving, opis, deskripsi, açıklama, описание,
        опис, 描述 ? body, details, text, content, short description, summary""",
    "category": """category, category name, categories, category path, kategorie, catégorie, categoría,
        categorie, kategoria, kategori, категория, категорія, 分类""",
    "price": """price, asking price, asking, ask price, price formatted amount, price amount, price value, preis,
        prix, precio, preço, prezzo, prijs, pris, cena, harga, fiyat, hinta, preț, цена, ціна, 价格, 価格, 가격
        ? current price, list price, listed price, ask, buy it now price, selling price, offers price,
        price text, price raw, price display, price formatted, formatted price, amount, kaufpreis, стоимость""",
    "sold_price": """sold price, price sold, sold for, final price, closing price, hammer price, winning bid,
        sold amount, sold price value, sold price amount, price realized, price realised
        ? final, sale price, sold""",
    "true_price": "true price",
    "currency": """currency, currency code, price currency, price currency code, currency id,
        price currency id, offers price currency, währung, devise, moneda, moeda, valuta, waluta, валюта""",
    "condition": """condition, condition name, condition display name, attributes condition, zustand, état,
        condición, condição, condizione, conditie, kondisi, состояние, стан ? condition id""",
    "date": """sold date, date sold, sale date, date of sale, sold at, sold on, end date, date, date posted,
        posted date, posting date, posted at, posted on, date listed, listed date, listed at, listed on,
        published at, published date, publication date, created at, created date, date created, creation date,
        creation time, created time, date added, datetime, date time, datum, fecha, tanggal, tarih, дата, 日期
        ? posted, listed, published, created, added, sold, ended, end time, last updated, updated at, updated,
        data, timestamp, time, posted time, time posted, когда, время""",
    "as_of": "as of, scraped at, scraped on, scrape date, scraped date, date scraped, crawled at, date crawled",
    "id": "id, pid, item number ? sku, uuid, uid, stock number, stock no, reference, ref, lot number",
    "url": "url, link, href, link href, permalink, web url, page url, lien, enlace, ссылка, посилання",
    "photos": "",  # numbered and nested in too many ways to list: see _PHOTO
}
FIELDS = tuple(_NAMES)
MONEY_FIELDS = ("price", "sold_price", "true_price")
WITH_UNIT = 1000  # added to the rank of "price_usd": beside a plain "price", it is a conversion

_OWNER = re.compile(r"(?:item|listing|product|ad|advert|post|posting|lot|data|node) (?=.)")
_PICTURE = r"(?:photo|image|img|picture|pic|thumbnail|thumb|foto|bild|bilder|imagen|фото)s?"
_PHOTO = re.compile(
    rf"(?:(?:main|primary|first|cover|local|listing) )*{_PICTURE}(?: ?(?:{_PICTURE}|\d+|(?:url|uri|link|src"
    r"|path|file|filename|name)s?))*"
)
_ABOUT_MONEY = re.compile(
    r"price|preis|\b(?:prix|precio|preco|prezzo|prijs|cena|harga|цена|ціна|стоимость|asking|costs?|value"
    r"|valuation|worth|amount|paid|pay|payments?|fees?|tax|vat|bids?|offers?|discount|msrp|rrp|retail"
    r"|shipping|postage|profit|margin|markup|revenue|sold|sales?|rent|deposit|emi|estimated?|appraisal"
    r"|limit|reserve|budget|target|lowest|currency|usd|eur|gbp)\b|^(?:bottom|min|max|minimum|maximum|total"
    r"|subtotal|net|final|low|high)$"
)
_BOOKKEEPING = re.compile(
    r"\b(?:ids?|uuid|guid|sku|vin|urls?|uri|links?|href|slug|hash|token|unnamed|scraped?|scraper|crawled"
    r"|timestamp|created|updated|modified|posted|expires?|seen|views|view count|watchers|likes|favou?rites"
    r"|e ?mail|contact|telephone|whatsapp|username|password|notes?|skipped|remarks?|comments?|private|internal"
    rf"|comparables?|{_PICTURE})\b|\b(?:phone|mobile) (?:number|no)\b|^(?:haggler|seller|user|buyer"
    r"|customer)\b(?! type)|^(?:|no|nr|n|num|number|index|idx|row|row number|line|s no|sr no|column \d+"
    r"|level \d+|index level \d+|page|rank|position|source|file|status|phone|tel|mobile|owner name|query"
    r"|search|search term|keyword|verdict|confidence|basis|generation|warnings?|problem|reason|error|role"
    r"|typename)$"
)


@lru_cache(maxsize=8192)
def key(header: str) -> str:
    """A header without its spelling: "askingPrice", "ASKING_PRICE" and "Asking price:" have one key."""
    text = re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Z])", " ", re.sub(r" \(\d+\)$", "", header))
    letters = (char for char in unicodedata.normalize("NFKD", text) if not "\u0300" <= char <= "\u036f")
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", "".join(letters)).casefold())
    if words and words[0] in ("attrs", "specs", "specifics"):
        words[0] = "attributes"
    return " ".join(words)


def _index() -> dict[str, dict[str, tuple[bool, int]]]:
    meanings: dict[str, dict[str, tuple[bool, int]]] = {}
    for field, names in _NAMES.items():
        for doubtful, part in enumerate(names.split("?")):
            for rank, name in enumerate(filter(None, map(key, part.split(",")))):
                meanings.setdefault(name.replace(" ", ""), {})[field] = (bool(doubtful), rank)
    return meanings


_MEANINGS = _index()


@lru_cache(maxsize=8192)
def meanings(header: str) -> dict[str, tuple[bool, int]]:
    """The fields that a header may name, each with whether that is in doubt and the name's rank."""
    if len(header) > 100:
        return {}
    name = key(header)
    names = [name, name[owner.end() :]] if (owner := _OWNER.match(name)) else [name]
    for name in names:
        if found := _MEANINGS.get(name.replace(" ", "")):
            return found
        if _PHOTO.fullmatch(name):
            return {"photos": (False, 0)}
        bare = "".join(word for word in name.split() if not _is_unit(word))
        money = {field: how for field, how in _MEANINGS.get(bare, {}).items() if field in MONEY_FIELDS}
        if money and "/" not in header:  # "Price/ft" is not in forints
            return {field: (doubtful, WITH_UNIT + rank) for field, (doubtful, rank) in money.items()}
    return {}


_HEADER_SCALES = {**SCALES, "cents": Decimal("0.01"), "pence": Decimal("0.01"), "000": Decimal(1000)}


def _is_unit(word: str) -> bool:
    return word == "in" or word in _HEADER_SCALES or bool(currencies_of(word))


@lru_cache(maxsize=8192)
def units(header: str) -> tuple[str, Decimal]:
    """The currency sign and the scale in a header such as "Price (€)" or "price_in_lakhs"."""
    words = key(header).split()
    signs = [*(word for word in words if len(word) > 1), *re.findall(r"[A-Z]{0,2}[^\w\s()\[\]]", header)]
    return (
        next((sign for sign in signs if currencies_of(sign)), ""),
        next((_HEADER_SCALES[word] for word in words if word in _HEADER_SCALES), Decimal(1)),
    )


def attribute_name(header: str) -> str:
    return key(header).removeprefix("attributes ")


def is_about_money(header: str) -> bool:
    return bool(_ABOUT_MONEY.search(attribute_name(header)))


def is_bookkeeping(header: str) -> bool:
    """Whether a column is about the file, the advert or a person, and not about the item."""
    return bool(_BOOKKEEPING.search(attribute_name(header)))
