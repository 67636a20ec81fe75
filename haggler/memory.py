"""Gives freed memory back to the system, which glibc does not do until it is asked."""

import ctypes
import os


def return_freed_memory() -> None:
    if os.name == "posix" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
