"""Forty hour-long calls, made from ten of Earnings-21, in the files' own format.

Each of the four copies of a call trades a different tenth of its ordinary words for others, alike
in the reference and the transcripts. It also trades the digits from 3 to 9, written or spoken. The
errors stay much the same, but no text comes twice, and neither do most numbers.
"""

import gzip
import random
import re
import shutil

SYSTEMS = ("amazon", "google", "microsoft", "rev-kaldi", "speechmatics")
COPIES = 4
_TOKEN = re.compile(r"(?m)^[a-z]{5,}(?=\|)")
_NUMBERS = (
    "3 4 5 6 7 8 9",
    "three four five six seven eight nine",
    "thirteen fourteen fifteen sixteen seventeen eighteen nineteen",
    "thirty forty fifty sixty seventy eighty ninety",
    "third fourth fifth sixth seventh eighth ninth",
)
_NUMBER = re.compile(rf"[3-9]|\b(?:{'|'.join(' '.join(_NUMBERS[1:]).split())})\b", re.IGNORECASE)


def write_calls(data, folder):
    """Writes `references/`, a folder for each of `SYSTEMS`, and two more systems made from them."""
    source = data / "earnings21-long"
    texts = {
        (name, path.name.split(".")[0]): gzip.decompress(path.read_bytes()).decode()
        for name in ("references", *SYSTEMS)
        for path in sorted((source / name).glob("*.nlp.gz"))
    }
    vocabulary = sorted({word for text in texts.values() for word in _TOKEN.findall(text)})
    shutil.rmtree(folder, ignore_errors=True)
    for copy in range(COPIES):
        trades = _trades(vocabulary, copy, 0.1)
        mistakes = _trades(vocabulary, COPIES + copy, 0.02)
        for (name, call), text in texts.items():
            varied = {name: _traded(_renumbered(text, copy), trades)}
            if name in SYSTEMS[:2]:
                varied[f"{name}-2"] = _traded(varied[name], mistakes)
            for system, written in varied.items():
                (folder / system).mkdir(parents=True, exist_ok=True)
                (folder / system / f"{call}-{copy}.nlp").write_text(written, "utf-8")
    return [*SYSTEMS, *(f"{name}-2" for name in SYSTEMS[:2])]


def _trades(vocabulary, seed, share):
    words = random.Random(seed).sample(vocabulary, round(share * len(vocabulary)))
    return dict(zip(words, [*words[1:], words[0]], strict=True))


def _traded(text, trades):
    header, _, rows = text.partition("\n")
    return header + "\n" + _TOKEN.sub(lambda word: trades.get(word[0], word[0]), rows)


def _renumbered(text, steps):
    after = {
        old: new
        for row in map(str.split, _NUMBERS)
        for old, new in zip(row, row[steps:] + row[:steps], strict=True)
    }
    rows = (line.partition("|") for line in text.split("\n"))
    return "\n".join(
        _NUMBER.sub(lambda found: after[found[0].lower()], token) + bar + rest
        for token, bar, rest in rows
    )


def read_calls(folder):
    """Each call's text, read with the standard library alone, as the peer would."""
    calls = {}
    for path in sorted(folder.glob("*.nlp")):
        rows = (line.split("|") for line in path.read_text("utf-8").splitlines()[1:])
        calls[path.stem] = " ".join(row[0] + row[4] for row in rows)
    return calls
