"""What all three readers know about the way replies are written.

Reading must take linear time. So a pattern that is tried at many places looks only at the words
nearby, and `plain` shortens the runs of punctuation over which patterns would backtrack.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

NEARBY = 200
"""How many characters before a place can bear on what is said there."""

_WORD_OR_PART = re.compile(r"[^ \n]{1,200}")
_LATEX = re.compile(r"\\(?:text\w*|math\w+)\{([^{}]*)\}|\\[()\[\]]")
_BOXED = re.compile(r"\\boxed\{([^{}]*)\}|<answer>([^<]*)(?:</answer>)?", re.IGNORECASE)
_BOLD_LETTER = re.compile(r"\*\*([A-Za-z])\*\*")
_MARKUP = re.compile(
    r"[*`$\"“”「」]|^ *(?:#+|>) *|(?<!\w)_+|(?<!_)_++(?!\w)|</?[a-z]{2,8}>", re.MULTILINE
)
_PUNCTUATION = re.compile(r"([\W_]{12})([\W_]+)([\W_]{12})")

_IS = r"(?:is|(?:would|should|must|will|seems to|has to) be)\b"
_CUE = re.compile(
    r"\b(?:answer|(?:correct|right|final|likely|my|appropriate|fitting|best|\w{1,12}iest"
    r"|(?:most|only) \w{1,16}) (?:option|choice|response|pick|guess|bet))\b"
    r"(?:(?: (?:here|to (?:the|this|your) question|to be inferred|for this))?"
    rf" *(?:{_IS}(?: *:)?|[:=]|-(?= )|$)"
    # More words may come between, if a label follows and so shows that this verb is the noun's.
    rf"|(?<!to answer)(?:,| (?!(?-i:[A-Z])\b))"
    rf"(?:(?!answer|\b(?:not|would|could|might)\b)[^.:?\n]){{1,120}}? {_IS}"
    r"(?: *:|(?= (?:option )?[(\[]{0,2}(?-i:[A-Z])\b(?!'| (?!or |and |as |since |because )[a-z])"
    r"| (?:yes|no)[.,])))"
    r"|^(?:option|choice|conclusion|verdict) *:"
    r"|\bI(?:'ll|'d| will| would)? (?:choose|pick|select|go with)\b:?"
    r"|(?:答案|正确的?选项|最\w{1,4}的?(?:选项|选择)) *(?:应该|应当|应|就)?(?:[是为选] *:?|:)"
    r"|回答是:?|^答:|(?:我|故|应该?|所以|因此)选(?!项)择?:?",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_MEANT = re.compile(
    r"(?:\b(?:incorrect|wrong|initial|earlier|previous|other|another|alternative|tempting|naive"
    r"|draft|(?:least|less|second|next)[ -]\w+) |\b(?:least|less|second|next)[ -]|错误的?)$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!\b[A-Za-z])[.!?](?=\s|$)|。|(?<![:\n])\n")
_SENTENCE_BREAK = re.compile(
    r"(?<!\b[A-Za-z]\.)(?<=[.!?])\s+|(?<=。)|(?<=[!?])(?=[\u4e00-\u9fff])|\n+"
)
_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"\w")
CONCLUDES = re.compile(
    r"\b(?:so|therefore|thus|hence|in conclusion|in summary|consequently|as a result|overall"
    r"|conclude|which means|this means|that leaves)\b|所以|因此|综上",
    re.IGNORECASE,
)
DECLINES = re.compile(
    r"\b(?:(?:can ?not|can't|unable to|impossible to|not possible to|hard to|no way to)"
    r" (?:be )?(?:\w+ly )?(?:determin|tell|say|answer|know|decid|infer)"
    r"|not (?:enough|sufficient) information|insufficient information|none of (?:the|these)"
    r"|(?:I'm|I am|^) ?(?:not sure|unsure)|(?:^|I )(?:don't|do not) know"
    r"|(?:it's|it is|^) ?(?:unclear|unknown|uncertain|undetermined)"
    r"|not (?:provided|given|listed|among|available|one of|determinable)\b)|无法(?:确定|判断|回答"
    r"|得出)|不能确定|不确定",
    re.IGNORECASE,
)


def plain(text: str) -> str:
    """The text without Markdown, LaTeX, quotation marks and full-width forms."""
    if not text.isascii():  # Piece by piece, as Python sorts a run of accents in quadratic time.
        text = _WORD_OR_PART.sub(lambda word: unicodedata.normalize("NFKC", word[0]), text)
    text = text.replace("’", "'").replace("\\_", "_")
    text = re.sub(r"\[\s+\[", "[[", text.replace("【", "[").replace("】", "]"))
    text = _LATEX.sub(lambda found: found[1] or "", text)
    text = _BOXED.sub(lambda found: f"\nAnswer: {found[1] or found[2] or ''}\n", text)
    text = _MARKUP.sub("", _BOLD_LETTER.sub(r"(\1)", re.sub(r"(?m)^ *\* +", "- ", text)))
    text = re.sub(r" ?\n ?", "\n", re.sub(r"[^\S\n]+", " ", text)).strip()
    return _PUNCTUATION.sub(lambda run: run[1] + "\n" * ("\n" in run[2]) + run[3], text)


def sentences(text: str) -> list[tuple[int, int]]:
    """Where each sentence or line starts and ends."""
    spans, start = [], 0
    for gap in _SENTENCE_BREAK.finditer(text):
        spans.append((start, gap.start()))
        start = gap.end()
    return [(a, b) for a, b in (*spans, (start, len(text))) if text[a:b].strip()]


def sentence_before(text: str, place: int) -> str:
    """The nearby words that lead up to a place in its sentence."""
    return _SENTENCE_BREAK.split(text[max(0, place - NEARBY) : place])[-1]


class Statement(NamedTuple):
    """The words after an "Answer:" or "the answer is"."""

    cue: int
    start: int
    end: int
    """The end of their sentence."""
    limit: int
    """Where the next statement begins, or the text ends."""


def statements(text: str) -> Iterator[Statement]:
    """Each stated answer that has any words, last first."""
    cues = list(_CUE.finditer(text))
    ends = [*(stop.start() for stop in _SENTENCE_END.finditer(text)), len(text)] if cues else []
    limit = len(text)
    for cue in reversed(cues):
        start = space.end() if (space := _SPACE.match(text, cue.end())) else cue.end()
        end = min(ends[bisect_left(ends, start)], limit)
        has_words = _WORD.search(text, start, end) or text.startswith("[]", start)
        if has_words and not _NOT_MEANT.search(text, max(0, cue.start() - 30), cue.start()):
            yield Statement(cue.start(), start, end, limit)
        limit = cue.start()


def ends_on_cue(text: str) -> bool:
    """Whether the reply stops just as it is about to state an answer."""
    cues = list(_CUE.finditer(text, max(0, len(text) - NEARBY)))
    return bool(cues) and not _WORD.search(text, cues[-1].end()) and text[-1] not in ".。]"
