"""Errors as HTTP responses. Each is `{"error": what went wrong, "code": its gRPC status}`."""

import json

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from grpc import StatusCode
from starlette.exceptions import HTTPException

from haggler.errors import HagglerError

_CODES = {
    400: StatusCode.INVALID_ARGUMENT,
    401: StatusCode.UNAUTHENTICATED,
    403: StatusCode.PERMISSION_DENIED,
    404: StatusCode.NOT_FOUND,
    409: StatusCode.FAILED_PRECONDITION,
    429: StatusCode.RESOURCE_EXHAUSTED,
    500: StatusCode.INTERNAL,
    503: StatusCode.UNAVAILABLE,
    504: StatusCode.DEADLINE_EXCEEDED,
}
_STATUSES = {code: status for status, code in _CODES.items()}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def code_of(status: int) -> StatusCode:
    return StatusCode.OK if status < 400 else _CODES.get(status, StatusCode.INVALID_ARGUMENT)


def problem(status: int, message: str) -> Response:
    body = json.dumps({"error": message, "code": code_of(status).name})
    return Response(body, status, _HEADERS.get(status), "application/json")


def handle_problems(app: FastAPI) -> None:
    @app.exception_handler(HagglerError)
    async def ours(_: Request, error: HagglerError) -> Response:
        return problem(_STATUSES[error.status], str(error))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        return problem(400, _first_fault(error))

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        response = problem(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(Exception)
    async def unforeseen(_: Request, error: Exception) -> Response:
        return problem(500, "the gateway failed; its log has the cause")


def _first_fault(error: RequestValidationError) -> str:
    """Names the field, and never repeats its value, which may be huge."""
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        return f"the body is not valid JSON, at character {fault['loc'][-1]}"
    if not (place := ".".join(map(str, fault["loc"][1:]))):
        return "the body must be a JSON object, sent with Content-Type: application/json"
    if fault["type"] == "extra_forbidden":
        return f"there is no field {place[:80]!r}"
    return f"{place[:80]}: {fault['msg'].removeprefix('Value error, ')}"
