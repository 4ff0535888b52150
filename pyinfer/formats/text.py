"""The one place where users' files are opened."""

import math
from pathlib import Path

from charset_normalizer import from_bytes

from pyinfer.runtime.errors import InputError, LimitError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that can read a file is taken, however odd the text looks
MAX_BYTES = 100_000_000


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
    """UTF-8, UTF-16 or Windows text, without a byte order mark and with every line ended by ``\\n``."""
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    match = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError("is not a text file; save it as UTF-8", source)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def excerpt(text: str, most: int = 60) -> str:
    """Users' text, quoted and short enough for a message."""
    return repr(text if len(text) <= most else text[:most] + "...")
