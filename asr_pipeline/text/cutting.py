"""Cuts what stands between two spaces into words, in any language.

"($1,200.50)," becomes "$" and "1,200.50". A mark that may have been spoken, such as the hyphen of
"5-10", stays as an optional word. The marks of an e-mail or web address are words in full.
"""

import regex

from asr_pipeline.text.steps import LEADING, MARK, OPTIONAL, SPOKEN

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Myanmar}\p{Khmer}\p{Tibetan}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
_WORD = rf"{_LETTER}+(?:(?:'|(?<=\d)[.,:/](?=\d)|(?<=\d)\.(?=(?:[oa]|er)\b)){_LETTER}+)*"
_PIECE = regex.compile(
    rf"""(?P<word>(?i:\b(?:us|au|ca|nz|hk|nt|mex|jpy|[acrs])\p{{Sc}}){LEADING}?
        | (?:(?<!{_LETTER}|\.)\.(?=\d))?{_WORD}[{MARK}{OPTIONAL}]?
        | [[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*
        | [\p{{Sc}}%‰&+°§@±√]{LEADING}? | (?<=\b[a-gA-G])\#(?!\d)
        | (?<!{_LETTER}|[-%°\p{{Sc}}.,)/]|[年月日时時点分号岁歳元])-(?=(?:\p{{Sc}}{LEADING}?)?\.?\d)
        | (?<={LEADING})-(?=\.?\d))
    | {SPOKEN}(?P<word>.)
    | (?P<optional>[/_\#*] | ^-$ | (?<=[\d%])[-~〜](?=.) | [-~〜](?=\d|\p{{Sc}})
        | (?<={_LETTER}{{2}})\.(?={_LETTER}{{2}}) | (?<=\d)\.(?=\p{{L}}) | (?<=\p{{L}})\.(?=\d))
    | (?P<mark>[\p{{P}}\p{{S}}])""",
    regex.VERBOSE | regex.V1,
)
_PART = "[a-z0-9]+(?:[-._+&]+[a-z0-9]+)*"
_PATH = r"(?::\d+)?(?:/(?:[-a-z0-9._~/?=&%#+]*[a-z0-9/])?)?"
_ADDRESS = regex.compile(
    rf"""((?<![a-z0-9])(?:{_PART}@(?:{_PART})?
        | (?:(?:https?|ftp)://|www\.){_PART}{_PATH}
        | {_PART}\.[a-z]{{2}}(?=/[a-z]){_PATH}
        | {_PART}\.(?:com|org|net|gov|edu|io|ai|info|biz|co|dev|app)(?:\.[a-z]{{2}})?\b{_PATH}))""",
    regex.VERBOSE | regex.IGNORECASE,
)
_BEFORE_AMOUNT = regex.compile(r"(?<!\d)[\p{Sc}%](?=-?\.?\d)")
_LONGEST_ADDRESS = 300
# These stand inside a word without parting it: Armenian's question mark, Catalan's l·l.
_WITHIN_WORDS = regex.compile(r"[՛՜՞՟׳״]|(?<=[lL])·(?=[lL])")
_DIGITS_OR_NOT = regex.compile(r"\.?\d+(?:[.,:/]\d+)*|\D+")


def with_leading_signs(text: str) -> str:
    return str(_BEFORE_AMOUNT.sub(rf"\g<0>{LEADING}", text))


def has_address(text: str) -> bool:
    hinted = ("." in text[:-1] or "@" in text) and len(text) < _LONGEST_ADDRESS
    return hinted and bool(_ADDRESS.search(text))


def cut(text: str, keep_punctuation: bool) -> list[str]:
    if not text.isascii():
        text = _WITHIN_WORDS.sub("", text)
    words = []
    for index, part in enumerate(_ADDRESS.split(text) if has_address(text) else [text]):
        if index % 2:
            words += regex.findall(r"\w+(?<!_)|.", part.replace("_", " _ "))
            continue
        for piece in _PIECE.finditer(part):
            if piece["word"]:
                words.append(piece["word"])
            elif keep_punctuation:
                # The hyphen of "mm-hmm" is spelling, which other rules must see through.
                inner = piece[0] == "-" and 0 < piece.start() < len(part) - 1
                words += [] if inner else [piece[0]]
            elif piece["optional"]:
                words.append(("-" if piece[0] in "~〜" else piece[0]) + OPTIONAL)
    return [word for word in words if word != " "]


def digits_apart(word: str, endings: frozenset[str]) -> list[str]:
    """Parts "sw1a" into "sw", "1" and "a". One of the `endings` stays with its number: "21st"."""
    flag = word[-1] if word[-1] in (MARK, OPTIONAL) else ""
    parts: list[str] = _DIGITS_OR_NOT.findall(word.removesuffix(flag))
    parts = [part.strip(".'") or part if not part[-1].isdigit() else part for part in parts]
    if len(parts) == 2 and parts[0][-1].isdigit() and parts[1].lower() in endings:
        parts = [parts[0] + parts[1]]
    return [part + flag for part in parts]
