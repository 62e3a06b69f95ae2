"""Scores for free-form answers: phrases, token overlap, and nearness of sentence embeddings."""

import re
from collections import Counter
from functools import cache, lru_cache
from typing import Any

from tom_tasks.core.errors import TomTasksError

_WORD = re.compile(r"[\u4e00-\u9fff]|-?\d+(?:[.:/]\d+)*|[^\W\d_\u4e00-\u9fff]+")
_ARTICLES = {"a", "an", "the"}
_FILLERS = {"in", "into", "inside", "at", "to", "is", "it", "s", "he", "she", "they", "answer"}
_FILLERS |= {"will", "would", "在", "里", "是", "他", "她", "会"}
_HEDGES = {"or", "and", "not", "no", "never", "nor", "t", "不", "或", "没"}


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.casefold()) if word not in _ARTICLES]


def says_phrase(reply: str, phrase: str, question: str) -> bool:
    """Whether a reply is the phrase, with at most the question's own words round it."""
    said, wanted = _words(reply), _words(phrase)
    asked = set(_words(question))
    # A question that names the answer names its rivals too.
    allowed = _FILLERS if asked.issuperset(wanted) else (_FILLERS | asked) - _HEDGES
    for start in range(len(said) - len(wanted) + 1):
        if said[start : start + len(wanted)] == wanted:
            return allowed.issuperset(said[:start] + said[start + len(wanted) :])
    return False


def bare_phrase(reply: str, question: str) -> str:
    """A short answer without the words round it that `says_phrase` passes over."""
    words = _words(reply)
    for spare in ((_FILLERS | set(_words(question))) - _HEDGES, _FILLERS):
        if kept := [place for place, word in enumerate(words) if word not in spare]:
            return " ".join(words[kept[0] : kept[-1] + 1])
    return " ".join(words)


def token_f1(reference: str, reply: str) -> float:
    """F1 over words split at white space."""
    wanted, given = reference.split(), reply.split()
    common = (Counter(wanted) & Counter(given)).total()
    return 2 * common / (len(wanted) + len(given)) if common else 0.0


@cache
def load_embedder(name: str) -> Any:
    """A sentence-transformers model, loaded once."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise TomTasksError(
            "free_form=true needs the `embed` extra. In a clone: pip install '.[embed]'"
        ) from None
    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise TomTasksError(
            f"Cannot load the embedder {name!r}: {reason} Name another with embedder=MODEL."
        ) from None


@lru_cache(maxsize=2**14)  # The reference answers come again under every seed and method.
def _embedding(embedder: str, text: str) -> Any:
    return load_embedder(embedder).encode(text, normalize_embeddings=True, show_progress_bar=False)


def is_nearer(embedder: str, reply: str, right: str, wrong: str) -> bool:
    """Whether the reply's embedding is strictly closer to `right` than to `wrong`."""
    if right == wrong:
        return False
    said, first, second = (_embedding(embedder, text) for text in (reply, right, wrong))
    return bool(said @ first > said @ second)
