"""Makes room for the next model."""

import ctypes
import platform


def return_freed_memory() -> None:
    """glibc keeps freed blocks for the process, hundreds of megabytes after a model, unless told to let go."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
