"""The one place where users' files are opened."""

from pathlib import Path

from charset_normalizer import from_bytes

from pyinfer.runtime.errors import InputError, LimitError

MAX_BYTES = 100_000_000


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            content = b"" if path.stat().st_size > MAX_BYTES else stream.read(MAX_BYTES + 1)
            if max(len(content), path.stat().st_size) > MAX_BYTES:
                raise LimitError(f"is larger than the limit of {MAX_BYTES // 10**6} MB", str(path))
            return content
    except OSError as error:
        raise InputError(f"cannot read ({error.strerror}); check the path", str(path)) from None


def read_text(path: Path) -> str:
    text = from_bytes(read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=float("inf")).best()
    if text is None:
        raise InputError("is not a text file; save it as UTF-8", str(path))
    return str(text)
