"""The valuation service over HTTP."""

import asyncio
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response, UploadFile

from haggler import HagglerError, InvalidInput, Listing, Overloaded, Valuation
from haggler_console.web import inputs, outputs
from haggler_console.web.door import SHEET_PATH
from haggler_console.web.sheets import value_sheet
from indexer.files import ReadOptions

router = APIRouter(tags=["Valuation"])

_Field = Annotated[str, Form()]


@router.post("/v1/value", response_model=outputs.Valuation)
async def value(request: Request, body: inputs.ValueRequest) -> Any:
    """Values one item. Only `title` is required."""
    return await request.state.valuation.value(body.listing(), where=body.filter())


@router.post("/v1/value/batch")
async def value_batch(
    request: Request, body: inputs.BatchRequest
) -> list[outputs.Valuation | outputs.Problem]:
    """Values many items, in order. One that cannot be valued has its error in its place."""
    items = list(map(_listing_or_error, body.items))
    sound = [item for item in items if isinstance(item, Listing)]
    valued = iter(await request.state.valuation.value_many(sound, where=body.filter()))
    return [_result(next(valued) if isinstance(item, Listing) else item) for item in items]


@router.post(SHEET_PATH, response_class=Response)
async def value_file(
    request: Request,
    file: UploadFile,
    title_column: _Field = "",
    price_column: _Field = "",
    sheet: _Field = "",
    currency: _Field = "",
    encoding: _Field = "",
    decimal: Annotated[str, Form(pattern=r"^[.,]?$")] = "",
) -> Response:
    """Returns a spreadsheet with values added. `Haggler-Rows` and `Haggler-Failed` count its rows."""
    state, loop = request.state, asyncio.get_running_loop()
    if state.sheet_turn.locked():
        raise Overloaded("another file is being valued: try again shortly")

    def value_many(items: Sequence[Listing]) -> Sequence[Valuation | HagglerError]:
        call = asyncio.run_coroutine_threadsafe(state.valuation.value_many(items), loop)
        return call.result(2 * state.valuation.timeout)  # the loop may have stopped meanwhile

    named = {"title": title_column.strip(), "price": price_column.strip()}
    reading = {"sheet": sheet, "currency": currency, "encoding": encoding.strip(), "decimal": decimal}
    options = ReadOptions({field: header for field, header in named.items() if header}, **reading)  # type: ignore[arg-type]
    name = PurePosixPath((file.filename or "").replace("\\", "/")).name[-100:] or "stock.csv"
    async with state.sheet_turn:
        done = await asyncio.to_thread(value_sheet, name, file.file, options, value_many)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(done.name, safe='', errors='ignore')}",
        "Haggler-Rows": str(done.rows),
        "Haggler-Failed": str(done.failed),
    }
    return Response(done.data, headers=headers, media_type="application/octet-stream")


@router.post("/v1/comparables", response_model=list[outputs.Comparable])
async def comparables(request: Request, body: inputs.ComparablesRequest) -> Any:
    """Finds the listings most like an item, the most similar first."""
    return await request.state.valuation.comparables(body.listing(), where=body.filter(), limit=body.limit)


@router.get("/v1/thumbnails/{photo}", response_class=Response)
async def thumbnail(request: Request, photo: str) -> Response:
    """Returns a small JPEG of a comparable's `photo`."""
    jpeg = await request.state.valuation.thumbnail(photo)
    return Response(jpeg, headers={"Cache-Control": "private, max-age=86400"}, media_type="image/jpeg")


@router.get("/v1/market", response_model=outputs.Market)
async def market(request: Request) -> Any:
    """Describes the market being served."""
    return await request.state.valuation.market()


def _listing_or_error(item: inputs.Item) -> Listing | HagglerError:
    try:
        return item.listing()
    except InvalidInput as error:
        return error


def _result(result: Valuation | HagglerError) -> outputs.Valuation | outputs.Problem:
    if isinstance(result, HagglerError):
        return outputs.Problem(error=str(result), code=result.status.name)
    return outputs.Valuation.model_validate(result)
