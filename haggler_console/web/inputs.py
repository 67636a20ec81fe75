"""The bodies that the gateway takes. They check shapes; `Listing` and the services check values."""

import base64
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
)

from haggler import Filter, Listing, limits
from haggler.negotiation import ID_CHARS, TURNS, Role, Stance


def _decoded(text: object) -> bytes:
    try:
        if isinstance(text, str):
            return base64.b64decode(text.rpartition(";base64,")[2].replace("\n", ""), validate=True)
    except ValueError:
        pass
    raise ValueError("a photo is its file's bytes in base64: no path or URL is opened")


def _whole(text: str) -> str:
    """JSON can hold half of an emoji, and protobuf cannot."""
    return text.encode(errors="ignore").decode()


Money = Annotated[Decimal, WithJsonSchema({"type": ["number", "string"]})]
Photo = Annotated[bytes, PlainValidator(_decoded), WithJsonSchema({"type": "string", "format": "byte"})]
Name = Annotated[str, Field(max_length=ID_CHARS), AfterValidator(_whole)]

_BIKE = {"title": "Trek FX 3, 2019", "description": "Size 54cm. One scratch.", "price": 450}


def _like(**example: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [example]})


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Item(_Input):
    title: str
    description: str | None = ""
    category: str | None = ""
    price: Money | None = Field(
        None, validation_alias=AliasChoices("price", "asking_price"), description="The asking price."
    )
    currency: str = Field("", description="ISO 4217. Empty means the market's own.")
    photos: list[Photo] = Field([], max_length=limits.PHOTOS, description="JPEG, PNG or WebP, in base64.")
    condition: str | None = ""
    attributes: dict[str, str] = {}
    date: str | None = Field(None, description="The day to value it at, as YYYY-MM-DD.")
    id: str | None = ""
    url: str | None = ""

    def listing(self) -> Listing:
        return Listing(**{name: getattr(self, name) for name in Item.model_fields})


class Where(_Input):
    """Narrows the comparables. Days are YYYY-MM-DD."""

    category: Name = ""
    condition: Name = ""
    since: str | None = None
    until: str | None = None
    attributes: dict[str, str] = {}


class _Filtered(_Input):
    where: Where | None = None

    def filter(self) -> Filter | None:
        return Filter(**vars(self.where)) if self.where else None


class ValueRequest(_Filtered, Item):
    model_config = _like(**_BIKE)


class ComparablesRequest(ValueRequest):
    limit: int = Field(32, ge=1, le=limits.COMPARABLES)


class BatchRequest(_Filtered):
    model_config = _like(items=[_BIKE])

    items: list[Item] = Field(max_length=limits.BATCH_ITEMS)


class _Mandate(_Input):
    item: Item
    role: Role = Field(description="The agent's side.")
    limit: Money | None = Field(
        None, description="A seller's floor or a buyer's ceiling. Derived if omitted."
    )
    target: Money | None = Field(None, description="A price to take at once.")
    notes: str = Field("", description="What the agent may tell and promise.")
    backend: Name = ""
    stance: Stance = "balanced"
    seed: int | None = None

    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _Mandate.model_fields} | {"item": self.item.listing()}


class StartRequest(_Mandate):
    model_config = _like(item=_BIKE, role="seller", limit=380)

    id: str = Field("", pattern=r"^[A-Za-z0-9_-]*$", description="Makes a retry safe. Random if omitted.")


class Line(_Input):
    role: Role
    text: str


class SuggestRequest(_Mandate):
    model_config = _like(
        item=_BIKE, role="seller", limit=380, conversation=[{"role": "buyer", "text": "would you take 300?"}]
    )

    conversation: list[Line] = Field([], max_length=TURNS)


class Message(_Input):
    """Words, or a formal act."""

    model_config = _like(text="would you take 300?")

    text: str = ""
    act: Literal["offer", "accept", "reject", "quit"] | None = None
    price: Money | None = Field(None, description="An offer's price, or the price being accepted.")
    id: Name = Field("", description="A message sent again with the same id gets the same reply.")


class AnswerRequest(_Input):
    model_config = _like(item_id="bike-1", buyer_id="buyer-7", text="would you take 300?", id="message-1")

    item_id: str
    buyer_id: str
    text: str = ""
    offer: Money | None = None
    id: str = ""


class Amendment(_Input):
    model_config = _like(limit=370)

    limit: Money | None = None
    notes: str | None = None


class ReleaseRequest(_Input):
    item_id: Name
    role: Role = "seller"
