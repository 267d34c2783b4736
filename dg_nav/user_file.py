"""What every reader does first: find the file, bound its size, and name it in any refusal."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. `Path.expanduser` would raise for a file named `~old.yaml`."""
    return Path(os.path.expanduser(path))


def checked_file(path: str | os.PathLike[str], limit: float) -> Path:
    """The file, if it is an ordinary one of at most `limit` bytes."""
    file = expanded(path)
    if not file.exists():
        raise ValueError("no such file")
    if not file.is_file():
        raise ValueError("a folder, not a file" if file.is_dir() else "not an ordinary file")
    if file.stat().st_size > limit:
        raise ValueError(f"larger than the limit of {limit} bytes")
    return file


@contextlib.contextmanager
def naming(place: object) -> Iterator[None]:
    """A fault within becomes a ValueError that begins with the place: a file, or a part of one."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise ValueError(f"{place}: {getattr(error, 'strerror', None) or error}") from error
