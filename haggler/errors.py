"""The errors that Haggler raises on purpose.

Each class carries its gRPC status and its exit code, so an error raised in a server is raised again as the
same class in the client, and ends the command line with one line of text.
"""

from grpc import StatusCode


class HagglerError(Exception):
    """Something went wrong, and the message says what."""

    status = StatusCode.INTERNAL
    exit_code = 1


class InvalidInput(HagglerError, ValueError):
    """The request or file is wrong, and sending it again will not help."""

    status = StatusCode.INVALID_ARGUMENT
    exit_code = 2


class NotFound(HagglerError):
    """The market, file or session does not exist."""

    status = StatusCode.NOT_FOUND
    exit_code = 3


class NotPossible(HagglerError):
    """The request is well formed, but the present state does not allow it."""

    status = StatusCode.FAILED_PRECONDITION
    exit_code = 4


class Unavailable(HagglerError):
    """The service, or a download, cannot be reached. Trying again may help."""

    status = StatusCode.UNAVAILABLE
    exit_code = 5


class TimedOut(Unavailable):
    """No answer came before the deadline."""

    status = StatusCode.DEADLINE_EXCEEDED


class Overloaded(Unavailable):
    """The service has more work than it can queue, or the message is over its size limit."""

    status = StatusCode.RESOURCE_EXHAUSTED


class NotAllowed(HagglerError):
    """The credential is wrong, or does not cover this call."""

    status = StatusCode.PERMISSION_DENIED
    exit_code = 6


_BY_CODE = {
    kind.status.value[0]: kind
    for kind in (InvalidInput, NotFound, NotPossible, Unavailable, TimedOut, Overloaded, NotAllowed)
}


def error_for(code: int, message: str) -> HagglerError:
    """The error that a numeric gRPC status stands for."""
    return _BY_CODE.get(code, HagglerError)(message)
