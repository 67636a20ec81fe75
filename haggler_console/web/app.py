"""Puts the routes, the pages and the two gRPC clients together."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from haggler import AsyncNegotiationClient, AsyncValuationClient
from haggler_console.web import guest_routes, health, outputs, session_routes, valuation_routes
from haggler_console.web.problems import handle_problems

_STATIC = Path(__file__).parent / "static"
_PAGES = {"/": "index.html", "/chat": "chat.html", "/docs": "docs.html"}
_FAILURES: dict[int | str, dict[str, Any]] = {
    "default": {"model": outputs.Problem, "description": "An error"}
}

# Windows' registry may call it plain text, which no browser runs.
mimetypes.add_type("text/javascript", ".js")


def make_app(
    valuation: Callable[[], AsyncValuationClient], agent: Callable[[], AsyncNegotiationClient]
) -> FastAPI:
    """The clients are made later, inside the event loop."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        async with valuation() as valuation_client, agent() as agent_client:
            yield {"valuation": valuation_client, "agent": agent_client, "sheet_turn": asyncio.Lock()}

    app = FastAPI(
        title="Haggler",
        summary="Values second-hand items from comparable listings, and haggles over them.",
        version=version("haggler"),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from another host
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    handle_problems(app)
    for routes in (valuation_routes, session_routes, guest_routes):
        app.include_router(routes.router, responses=_FAILURES)
    for path in _PAGES:
        app.add_route(path, _page, include_in_schema=False)
    app.add_route(health.PATH, _health, include_in_schema=False)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=_STATIC))
    _describe_token(app.openapi())
    return app


async def _page(request: Request) -> FileResponse:
    return FileResponse(_STATIC / _PAGES[request.scope["path"]])


async def _health(_: Request) -> PlainTextResponse:
    return PlainTextResponse(health.SERVING)


def _describe_token(schema: dict[str, Any]) -> None:
    """The door checks the token, so no route tells FastAPI of it. FastAPI keeps and serves this same schema."""
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if path.startswith(guest_routes.router.prefix) else [{"token": []}, {}]
