"""Usage: disk.py FOLDER MOUNT_POINT. Shows the folder as a disk that keeps case, and ignores it."""

import os
import sys
from collections.abc import Callable
from typing import Any

from fusepy import FUSE, Operations  # type: ignore[import-not-found]

FOLDER, MOUNT_POINT = sys.argv[1:]
FIELDS = ["atime", "ctime", "gid", "ino", "mode", "mtime", "nlink", "size", "uid"]


def real(path: str) -> str:
    """The path in the folder, with each name that exists spelled as it is there."""
    found = FOLDER
    for name in filter(None, path.split("/")):
        names = os.listdir(found) if os.path.isdir(found) else []
        alike = [other for other in names if other.lower() == name.lower()]
        found = os.path.join(found, alike[0] if alike else name)
    return found


def attributes(path: str, _handle: int | None = None) -> dict[str, float]:
    found = os.lstat(path)
    return {f"st_{field}": getattr(found, f"st_{field}") for field in FIELDS}


CALLS: dict[str, Callable[..., Any]] = {
    "chmod": os.chmod,
    "create": lambda path, mode: os.open(path, os.O_RDWR | os.O_CREAT, mode),
    "getattr": attributes,
    "mkdir": os.mkdir,
    "open": os.open,
    "read": lambda _path, size, offset, handle: os.pread(handle, size, offset),
    "readdir": lambda path, _handle: [".", "..", *os.listdir(path)],
    "release": lambda _path, handle: os.close(handle),
    "rmdir": os.rmdir,
    "truncate": lambda path, size, _handle=None: os.truncate(path, size),
    "unlink": os.unlink,
    "write": lambda _path, data, offset, handle: os.pwrite(handle, data, offset),
}


class Disk(Operations):  # type: ignore[misc]
    def __call__(self, call: str, path: str, *arguments: Any) -> Any:
        if call in CALLS:
            return CALLS[call](real(path), *arguments)
        return super().__call__(call, path, *arguments)


# The kernel must remember no name: it would not know that another spelling of it has been deleted.
FUSE(Disk(), MOUNT_POINT, foreground=True, use_ino=True, entry_timeout=0, attr_timeout=0)
