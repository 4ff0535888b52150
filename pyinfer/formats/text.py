"""The one place where users' files are opened."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from pyinfer.runtime.errors import InputError, LimitError, notice

MAX_BYTES = 100_000_000


class File(NamedTuple):
    """For readers that try several formats, since a pipe can be read only once."""

    name: str
    content: bytes

    @classmethod
    def read(cls, path: Path) -> "File":
        return cls(str(path), read_bytes(path))

    @property
    def text(self) -> str:
        return decode(self.content, self.name)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            size = path.stat().st_size  # 0 for a pipe
            content = b"" if size > MAX_BYTES else stream.read((size or MAX_BYTES) + 1)
    except OSError as error:
        raise InputError(f"cannot read ({error.strerror}); check the path", str(path)) from None
    except ValueError:
        raise InputError(f"{str(path)!r} is not a file name") from None
    if max(len(content), size) > MAX_BYTES:
        raise LimitError(f"is larger than the limit of {MAX_BYTES // 10**6} MB", str(path))
    return content


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def decode(content: bytes, source: str) -> str:
    """Text without invisible marks, which would set names apart, and with every line ended by ``\\n``."""
    if not content:
        return ""
    reading = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if (text := reading.unicode_markup) is None or reading.contains_replacement_characters or "\0" in text:
        raise InputError("is not a text file; save it as UTF-8", source)
    if (encoding := reading.original_encoding) != "utf-8":
        notice_once(f"{source}: read as {encoding}; if names look wrong, save it as UTF-8", hash(content))
    return text.replace("\ufeff", "").replace("\u200b", "").replace("\r\n", "\n").replace("\r", "\n")


@lru_cache
def notice_once(message: str, version: int) -> None:
    """A file is read several times before its kind is known; `version` is a hash of its content."""
    notice(message)


def excerpt(text: str, most: int = 60) -> str:
    """Users' text, quoted and short enough for a message."""
    return repr(text if len(text) <= most else text[:most] + "...")
