"""From bytes to text."""

import codecs
import re

from mkl_core.errors import InputError
from mkl_core.phrases import counted, quote
from mkl_core.reading.options import ReadingLog, ReadOptions

WESTERN = "cp1252"
CODE_PAGES = {
    WESTERN: "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "mac-roman": "Old Mac",
    "cp932": "Japanese",
    "gbk": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp949": "Korean",
}
_NOT_TEXT = (
    "The file is not text in a known encoding, nor a table in a known format. "
    "Unpack it if it is an archive, save it as CSV in UTF-8, or name its encoding."
)
_REMEDY = "set the encoding, such as “cp1250” for Central European, “cp1254” for Turkish or “cp932” for Japanese."
_UNREADABLE = "\ufffd"


def decode(data: bytes, options: ReadOptions, log: ReadingLog, code_page: str = WESTERN) -> str:
    """The file as text, with every kind of line end made a line feed. What is not Unicode is in ``code_page``."""
    text = _named(data, options.encoding, log) if options.encoding else _guessed(data, code_page, log)
    _refuse_binary(text)
    # DOS programs end a file with Ctrl-Z.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _guessed(data: bytes, code_page: str, log: ReadingLog) -> str:
    from bs4.dammit import UnicodeDammit

    # Latin-1 takes any bytes, so the library guesses no further.
    found = UnicodeDammit(data, user_encodings=["utf-8", code_page, "latin-1"])
    text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
    if not text or encoding.startswith("utf"):
        log.guess("encoding", encoding, encoding.upper()[:6], "The file's bytes are Unicode.")
        return text
    if found.detector.sniffed_encoding == "utf-8":  # the file says what it is, and a stray byte does not change that
        return _named(data, "utf-8", log)
    _refuse_binary(text)
    log.doubtful_word = word = first_word_beyond_ascii(data)
    shown, name = quote(word.decode(code_page, "replace")), code_page.replace("cp12", "Windows-12")
    if encoding != code_page.lower():
        raise InputError(f"The file is neither Unicode nor {name}, in which it has {shown}. To read it, {_REMEDY}")
    log.guess("encoding", code_page, name, "The file is not Unicode, and its bytes cannot show which it is.")
    remedy = _REMEDY if code_page == WESTERN else "set the encoding."
    log.warnings.append(f"The file is not Unicode. Read as {name}, it has {shown}. If that is garbled, {remedy}")
    return text


def _named(data: bytes, encoding: str, log: ReadingLog) -> str:
    try:
        text = data.decode(encoding, "replace")
    except (LookupError, ValueError) as error:
        raise InputError(f"There is no text encoding {quote(encoding)}. Try “utf-8” or “cp1252”.") from error
    if lost := text.count(_UNREADABLE):
        line = text.count("\n", 0, text.index(_UNREADABLE)) + 1
        if 2 * lost > len(text) - len(text.encode("ascii", "ignore")):
            raise InputError(
                f"Line {line} cannot be read in the encoding {quote(encoding)}. "
                "Try another, or leave the encoding to be guessed."
            )
        log.warnings.append(f"Read {counted(lost, 'stray byte')} as “{_UNREADABLE}”, from line {line}.")
    return text


def iconv_name(encoding: str | None) -> str | None:
    """What C libraries call one of Python's encodings."""
    if encoding is None:
        return None
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        return encoding
    return name.replace("iso8859", "iso-8859").replace("euc_", "euc-").replace("mac-roman", "macintosh").upper()


def first_word_beyond_ascii(data: bytes) -> bytes:
    """One that looks like UTF-8 comes first, since then a stray byte elsewhere may have garbled it."""
    found = re.search(rb"\xc3[\x80-\xbf]", data) or re.search(rb"[\x80-\xff]", data)
    place = found.start() if found else len(data)
    before, after = data[max(place - 20, 0) : place], data[place : place + 20]
    return re.split(rb'[\s,;"]', before)[-1] + re.split(rb'[\s,;"]', after)[0]


def _refuse_binary(text: str) -> None:
    if re.search(r"[\x00-\x08]", text[:10_000]) or "\0" in text:
        raise InputError(_NOT_TEXT)
