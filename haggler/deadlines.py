"""Lets long work stop when the call that asked for it has timed out or been cancelled."""

from contextvars import ContextVar

import grpc

from haggler.errors import TimedOut

current_call: ContextVar[grpc.ServicerContext | None] = ContextVar("current_call", default=None)


def check_deadline() -> None:
    """Raises if nobody is waiting for the answer any more. Outside a server it does nothing."""
    call = current_call.get()
    if call and not (call.is_active() and call.time_remaining()):
        raise TimedOut("the call's deadline passed before its work was done")
