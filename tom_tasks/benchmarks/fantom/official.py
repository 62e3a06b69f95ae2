"""FANToM's authors' grading rule, restated so that published figures can be compared."""

import re

from tom_tasks.benchmarks.base import Verdict, gold_letter
from tom_tasks.core.problem import Item, Problem


def official_verdict(item: Item, shown: Problem, reply: str) -> Verdict | None:
    """Substring tests on whatever follows the last "Answer:"."""
    text = reply.rpartition("Answer:")[2].strip().lower()
    if shown.form == "choice":
        letter = gold_letter(item, shown)
        return None, bool(re.match(rf"{letter}(?:[).:,]|\Z)", text)) or f"({letter})" in text
    if shown.form == "list":
        complete = all(name.lower() in text for name in item.answer)
        return None, complete and not any(name.lower() in text for name in item.wrong)
    if shown.form == "yes_no":
        text = text.strip("'").strip('"')
        yes = re.search(r"\A(?:yes|true)| yes[,. ]| knows ", text)
        no = re.search(r"\A(?:no|false)| no[,. ]| (?:does not|doesn't) know ", text)
        said = "yes" if yes else "no" if no else None
        return said, said == item.answer
    return None
