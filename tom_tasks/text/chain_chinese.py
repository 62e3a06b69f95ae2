"""The chain of a Chinese question, where its grammar makes it certain.

Chinese marks neither names nor the ends of words, so a word counts only if the story has it too.
"""

import re

from tom_tasks.core.problem import Problem
from tom_tasks.text.characters import ZH_PARTICLES, mentions

_BELIEVE = "认为|觉得|以为|相信|猜测|推测|估计|知道|记得"
_NAME = rf"(?:[A-Z][a-z]+|(?:(?![{ZH_PARTICLES}])[\u4e00-\u9fff]){{2,4}}?)"
_ADVERBS = "(?:最?可能|将?会|应该|现在|仍然|真的|是否|还|也|不){0,3}"
_HOLDER = re.compile(
    rf"(?P<name>{_NAME}){_ADVERBS}(?:(?P<believes>{_BELIEVE})|(?P<feels>希望|想要|感到|感觉)"
    r"|期望|期待|(?<=[会能])(?:[在去到]哪[里儿]?寻?找|怎么做))"
)
_VIEWPOINT = re.compile(
    rf"在({_NAME})(?:看来|眼[里中])|(?:从|站在)({_NAME})的(?:角度|视角)(?:来?看|来说)?"
)
_SETTING = re.compile(r"[后前时]$")
_CLAUSES = re.compile(r"(?<=[，,])\s*")
_PRONOUN = re.compile("[他她你您我]|自己|对方|的人")
_BELIEF = re.compile(
    "认[为定]|觉得|以为|[相坚确深]信|猜|推[测断]|估|预[计料测期]|料想|判断|怀疑|知道|记得|明白|清楚"
    "|期[望待]|看法|看来|来[说看]|眼[里中]|心[里中目]|[角视]度|视角|观点|想法|[根依]据|按照"
    "|[会能去].{0,6}找"
)
_MENTAL = re.compile(
    rf"{_BELIEF.pattern}|希望|想|感|情绪|心情|会|为什么|为何|如何|怎|意|打算|计划|态度|反应"
)
# A name, a verb and a thing before "is in": the verb takes a clause, whichever verb it is.
_SECOND_CLAUSE = re.compile("^.{5,}在.+[里中上]")
_WHEN = "(?:现在|之前|最初|最后|一?开始|原来|实际上|到底|究竟)?"
_PLACING = re.compile(
    rf"{_WHEN}(?P<thing>\w{{1,8}}?){_WHEN}"
    r"(?:是?在哪[里儿]?|[里中上]面?(?:应该|实际上)?[有是装](?:什么|几|多少)\w{0,5})吗?\W*"
)


def parse_chinese(question: str, problem: Problem) -> tuple[list[str], str] | None:
    """The chain's names and the first-order question, or None if there is any doubt."""
    question = question.removeprefix("请问").lstrip("，, ")
    *leading, main = _CLAUSES.split(question)

    holders: list[re.Match[str]] = []
    position = 0
    while (holder := _HOLDER.match(main, position)) and holder["name"] in problem.story:
        # Another's wish or feeling is something believed, and no further belief.
        if holders and holder["feels"]:
            break
        holders.append(holder)
        position = holder.end()
        if not holder["believes"]:
            break

    names, scene = [], ""
    for clause in leading:
        words = clause.strip("，, ")
        if viewpoint := _VIEWPOINT.fullmatch(words):
            names.append(viewpoint[1] or viewpoint[2])
        elif _sets_the_scene(words, holders, problem):
            scene += clause
        else:
            return ([], "") if _is_fact(question, problem) else None
    names += [holder["name"] for holder in holders]
    if not names:
        return ([], "") if _is_fact(question, problem) else None

    content = main[position:]
    # "Does A know that B…?" is about A alone, whoever is in the statement.
    knows_that = main[:position].endswith(("知道", "记得")) and re.search(r"吗\W*$", content)
    others = mentions(content, problem) or _PRONOUN.search(content)
    if _BELIEF.search(content) or (others and (not knows_that or _SECOND_CLAUSE.search(content))):
        return None
    if not knows_that and _has_unknown_subject(content, problem):
        return None
    # "Does A know where B thinks…?" wants a yes or a no, which no reduction would give.
    asks_whether = "吗" in content and re.search("哪|什么|谁|几|多少", content)
    if len(names) == 1 or not holders or asks_whether or "不" in main[: holders[-1].start()]:
        return names, ""
    return names, scene + main[holders[-1].start() :]


def _has_unknown_subject(content: str, problem: Problem) -> bool:
    """Whether someone who was not recognised may be acting or thinking in what is believed."""
    placing = _PLACING.fullmatch(content)
    if placing and "哪" in content and placing["thing"] not in problem.story:
        return True
    return bool(re.search(r"..会(?!在哪[里儿]?\W*$)", content))


def _sets_the_scene(clause: str, holders: list[re.Match[str]], problem: Problem) -> bool:
    """Whether a clause only says when, or what the outermost character has just done."""
    if _BELIEF.search(clause):
        return False
    if _SETTING.search(clause):
        return True
    name = holders[0]["name"] if holders else ""
    return bool(name and clause.startswith(name) and not mentions(clause[len(name) :], problem))


def _is_fact(question: str, problem: Problem) -> bool:
    """Whether the question only places a thing, or refers to nothing in the story at all."""
    if _MENTAL.search(question) or _PRONOUN.search(question) or mentions(question, problem):
        return False
    if placing := _PLACING.fullmatch(question):
        return placing["thing"] in problem.story
    words = re.findall(rf"(?=([^\W{ZH_PARTICLES}]{{2}}))", question)
    return not any(word in problem.story for word in words)
