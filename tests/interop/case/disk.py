"""Usage: disk.py FOLDER MOUNT_POINT. Shows the folder as a disk that keeps case, and ignores it."""

import ctypes
import os
import sys
from collections.abc import Callable
from typing import Any

from fusepy import FUSE, Operations  # type: ignore[import-not-found]

FOLDER, MOUNT_POINT = sys.argv[1:]
LIBC = ctypes.CDLL(None, use_errno=True)
AT_FDCWD, AT_SYMLINK_NOFOLLOW = -100, 0x100
FIELDS = ["blocks", "gid", "ino", "mode", "nlink", "size", "uid"]
TIMES = ["atime", "ctime", "mtime"]
SPACE = ["bavail", "bfree", "blocks", "bsize", "favail", "ffree", "files", "frsize", "namemax"]


def real(path: str) -> str:
    """The path in the folder, with each name that exists spelled as it is there."""
    found = FOLDER
    for name in filter(None, path.split("/")):
        is_spelled_so = os.path.lexists(os.path.join(found, name))
        names = os.listdir(found) if not is_spelled_so and os.path.isdir(found) else []
        alike = [other for other in names if other.lower() == name.lower()]
        found = os.path.join(found, alike[0] if alike else name)
    return found


def attributes(path: str, handle: int | None = None) -> dict[str, int]:
    found = os.lstat(path) if handle is None else os.fstat(handle)
    times = {f"st_{field}": getattr(found, f"st_{field}_ns") for field in TIMES}
    return times | {f"st_{field}": getattr(found, f"st_{field}") for field in FIELDS}


def space(path: str) -> dict[str, int]:
    found = os.statvfs(path)
    return {f"f_{field}": getattr(found, f"f_{field}") for field in SPACE}


def rename(old: str, new: str) -> None:
    """The new name gets the spelling that was asked for."""
    found = real(new)
    os.rename(old, found)
    os.rename(found, os.path.join(os.path.dirname(found), os.path.basename(new)))


CALLS: dict[str, Callable[..., Any]] = {
    "chmod": os.chmod,
    "create": lambda path, mode: os.open(path, os.O_RDWR | os.O_CREAT, mode),
    "getattr": attributes,
    "link": lambda path, source: os.link(real(source), path, follow_symlinks=False),
    "mkdir": os.mkdir,
    "open": os.open,
    "read": lambda _path, size, offset, handle: os.pread(handle, size, offset),
    "readdir": lambda path, _handle: [".", "..", *os.listdir(path)],
    "readlink": os.readlink,
    "release": lambda _path, handle: os.close(handle),
    "rename": rename,
    "rmdir": os.rmdir,
    "statfs": space,
    "symlink": lambda path, target: os.symlink(target, path),
    "truncate": lambda path, size, _handle=None: os.truncate(path, size),
    "unlink": os.unlink,
    "write": lambda _path, data, offset, handle: os.pwrite(handle, data, offset),
}


class Disk(Operations):  # type: ignore[misc]
    use_ns = True
    flag_utime_omit_ok = 1

    def __call__(self, call: str, path: str, *arguments: Any) -> Any:
        if call in CALLS:
            return CALLS[call](real(path), *arguments)
        return super().__call__(call, path, *arguments)


class Mount(FUSE):  # type: ignore[misc]
    def utimens(self, path: bytes, times: Any) -> int:
        """Python's own call cannot set one of a file's two times and leave the other."""
        file = os.fsencode(real(os.fsdecode(path)))
        return -ctypes.get_errno() if LIBC.utimensat(AT_FDCWD, file, times, AT_SYMLINK_NOFOLLOW) else 0


# The kernel must remember no name: it would not know that another spelling of it has been deleted.
Mount(Disk(), MOUNT_POINT, foreground=True, use_ino=True, entry_timeout=0, attr_timeout=0)
