"""Scores for free-form answers: token overlap, and nearness of sentence embeddings."""

from collections import Counter
from functools import cache
from typing import Any

from tom_tasks.core.errors import TomTasksError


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


def is_nearer(embedder: str, reply: str, right: str, wrong: str) -> bool:
    """Whether the reply's embedding is strictly closer to `right` than to `wrong`."""
    if right == wrong:
        return False
    said, first, second = load_embedder(embedder).encode(
        [reply, right, wrong], normalize_embeddings=True, show_progress_bar=False
    )
    return bool(said @ first > said @ second)
