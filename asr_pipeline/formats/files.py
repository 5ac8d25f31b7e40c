"""Reads a user's file as bytes or as text, within the size limit."""

import gzip
import io
import zlib
from os import PathLike
from pathlib import Path

from asr_pipeline.errors import InputError
from asr_pipeline.formats import limits

_NOT_TEXT = {
    b"%PDF-": "a PDF file",
    b"PK\x03\x04": "a ZIP archive or an Office workbook",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"PAR1\x15": "a Parquet file",
    b"fLaC": "FLAC audio",
    b"OggS": "Ogg audio",
}
# Given its rarer encodings too, chardet takes French UTF-8 with one stray byte for a DOS code page
# of Russian, which ftfy cannot undo. cp437 reads the common letters of cp850 as well.
_ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 cp437
    iso8859-1 iso8859-2 mac-roman koi8-r koi8-u
    gb18030 big5hkscs cp932 shift_jis_2004 euc_jis_2004 iso2022_jp_2 cp949 euc_kr
""".split()  # noqa: SIM905


def read_text(path: str | PathLike[str]) -> str:
    """The text of a file, gzipped or not, with "\\n" line ends."""
    return decode(read_bytes(Path(path)), path)


def read_bytes(path: Path) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            data = _bounded(file, path)
        if data.startswith(b"\x1f\x8b"):
            with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
                data = _bounded(packed, path)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: the gzip file is damaged or cut short. Copy it again.") from None
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    return data


def decode(data: bytes, path: str | PathLike[str]) -> str:
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise InputError(f"{path}: this is {kind}, not text. Export it as plain text.")
    encoding = _encoding_of(data)
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except (LookupError, UnicodeError):
        raise InputError(
            f"{path}: this is a binary file, or text in an unknown encoding. Save it as UTF-8 text."
        ) from None
    lines = [text] if text.isascii() else text.split("\n")
    return "\n".join(line if line.isascii() else _ungarbled(line) for line in lines)


def _encoding_of(data: bytes) -> str:
    # Of the encodings above, only UTF-16, UTF-32 and ISO 2022 can pass for ASCII, with these bytes.
    if data.isascii() and b"\0" not in data and b"\x1b" not in data:
        return "ascii"
    import chardet

    # chardet names no encoding for ASCII with control characters, such as a terminal's colors.
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    return found["encoding"] or "utf-8"


def _ungarbled(line: str) -> str:
    """Mends UTF-8 that was read as another encoding, here or before the file was saved."""
    import ftfy

    return ftfy.fix_encoding(line)


def _bounded(file: io.BufferedIOBase, path: Path) -> bytes:
    content = io.BytesIO()
    while block := file.read(2**20):
        content.write(block)
        if content.tell() > limits.MAX_FILE_BYTES:
            raise InputError(
                f"{path}: holds more than {limits.MAX_FILE_BYTES // 2**20} MiB, the limit for "
                "one file. Split it."
            )
    return content.getvalue()
