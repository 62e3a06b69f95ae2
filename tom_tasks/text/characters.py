"""Finds the people whom a question mentions.

Nothing here is exact. `mentions` errs towards seeing a person, because one too many costs a call
to the model and one too few gives a wrong chain.
"""

import re
from collections import Counter
from functools import lru_cache

from tom_tasks.core.problem import Problem
from tom_tasks.text.events import match_key, speakers

HAN = re.compile(r"[\u4e00-\u9fff]")

# Chinese puts no space round a Latin name. That range is too slow to compile for every name.
_STARTS_WORD = re.compile(r"(?<![^\W\u4e00-\u9fff])")
_ENDS_WORD = re.compile(r"(?![^\W\u4e00-\u9fff])")
_LONGEST_NAME = 40
_MOST_NAMED = 32
_OPENERS = (
    "Wh(?:at|ere|en|ich|o|om|ose|y|ile)|How|Is|Are|Was|Were|Do|Does|Did|Has|Have|Had|Can|Could"
    "|Would|Should|Might|After|Before|Once|If|As|At|In|On|To|For|From|By|With|According|Given"
    "|Based|Now|Then|And|But|So|Please|List|The|This|That|There|A|I|It|He|She|They|His|Her|Their"
)
_TITLE = r"(?:(?:Mr|Mrs|Ms|Dr|Prof)\. )?"
_WORD = rf"(?!(?:{_OPENERS})\b|Will (?:[A-Z]|the ))[A-ZÀ-ÖØ-Þ][\w-]*(?:['’][A-Z]\w+)?"
NAME = rf"{_TITLE}{_WORD}(?: {_WORD}){{0,2}}"
"""The pattern of a capitalised name, such as "Xiao Ming" or "Dr. Lee"."""

_NAME_OR_WORD = re.compile(rf"(?<![\w°-])(?:(?![AP]M\b)(?P<name>{NAME})|[\w-]+)")
_ROLE = re.compile(
    r"(?:grand)?(?:m[ou]m(?:my)?|dad(?:dy)?|[mp]a|mother|father|parent|son|daughter|child(?:ren)?)s?"
    r"|(?:brother|sister|aunt|uncle|cousin|wife|husband|boy|girl|wom[ae]n|m[ae]n|kid|friend"
    r"|neighbou?r|teacher|student|doctor|boss|colleague|classmate)s?"
)
# Any other noun is a role if the story has it come, go, speak or handle something.
_ACTOR = re.compile(
    r"(?<!see )(?<!sees )(?<!saw )"  # "Sees the door move" does not make the door a person.
    r"\b(?:the|an?|his|her|their) (?:[a-z]+ )??([a-z]+) (?:then |also )?"
    r"(?:(?:enter|exit|walk|return|ask|watch|look)(?:e?s|ed)?|(?:leave|arrive|move|notice)[sd]?"
    r"|(?:say|tell|see|come|take|put|hide|goe)s?|left|said|told|saw|came|went|took|hid)\b",
    re.IGNORECASE,
)
_NOT_ROLES = frozenset(
    {"and", "or", "but", "to", "that", "which", "who", "then", "is", "was", "are", "were", "not"}
    | {"has", "had", "have", "he", "she", "it", "they", "the", "a", "on", "in", "of", "will"}
)

_ZH_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁"
)
_ZH_ROLES = (
    "妈妈|爸爸|母亲|父亲|爷爷|奶奶|外婆|外公|哥哥|姐姐|弟弟|妹妹|叔叔|阿姨|儿子|女儿|妻子|丈夫|孩子"
    "|男孩|女孩|朋友|同学|同事|邻居|老师|学生|医生|老板|经理|主管|主任|先生|女士|[校店班队]长"
)
# Grammatical characters, which are rare in names.
ZH_PARTICLES = (
    "的了是在有和与跟把被不没也都还就又很这那哪他她它你我们个一里么吗后前时会说去到给对从为"
)
_ZH_LETTER = rf"(?![{ZH_PARTICLES}])[\u4e00-\u9fff]"
_ZH_MARKED = re.compile(
    rf"[{_ZH_SURNAMES}]?(?:{_ZH_ROLES})|[小阿老]{_ZH_LETTER}|[A-Z][a-z]{{1,{_LONGEST_NAME}}}"
)
_ZH_ACTS = "走|进|离|来|回|去|说|问|告诉|把|将|看|拿|发现|和|与|跟"
_ZH_SUBJECT = re.compile(
    rf"(?:(?<![\u4e00-\u9fff])|(?<=[和与跟]))(?:(?:{_ZH_LETTER}){{2,3}}?(?={_ZH_ACTS})"
    rf"|[{_ZH_SURNAMES}]({_ZH_LETTER})\1?|({_ZH_LETTER})\2)"
)

Span = tuple[int, int]


@lru_cache(maxsize=4096)
def find_name(name: str, story: str) -> str | None:
    """The story's own spelling of a name, so that "Xiao Ming" finds "Xiaoming"."""
    letters = match_key(name)
    if not letters or len(letters) > _LONGEST_NAME:
        return None
    if HAN.search(name):
        return name if name in story else None
    spelt = r"(?:\.? |[-'’_])?".join(re.escape(letter) for letter in letters)
    found = [
        match[1]
        for match in re.finditer(f"(?=({spelt}))", story, re.IGNORECASE)
        if _STARTS_WORD.match(story, match.start()) and _ENDS_WORD.match(story, match.end(1))
    ]
    return next((str(text) for text in found if text[0].isupper()), found[0] if found else None)


def is_named(name: str, text: str) -> bool:
    """Whether `find_name` finds a name. Most are spelt as given, which needs no pattern."""
    start = text.find(name) if match_key(name) else -1
    is_word = (
        start >= 0 and _STARTS_WORD.match(text, start) and _ENDS_WORD.match(text, start + len(name))
    )
    return bool(is_word or (match_key(name) in match_key(text) and find_name(name, text)))


def characters_named(problem: Problem) -> tuple[str, ...]:
    """The story's characters that the question names, in order and as the story spells them.

    A best effort: a capitalised place may be among them, and an unusual role may be missing.
    """
    question = problem.question
    named = dict.fromkeys(question[start:end] for start, end in mentions(question, problem))
    cast = problem.characters or (speakers(problem.story) if problem.kind == "dialogue" else ())
    if cast:
        spellings = {match_key(name): name for name in cast}
        found = [spellings.get(match_key(name)) for name in named]
    else:
        found = [find_name(name, problem.story) for name in list(named)[:_MOST_NAMED]]
    return tuple(dict.fromkeys(name for name in found if name))


def mentions(text: str, problem: Problem) -> list[Span]:
    """Where `text` may name a person, by name or by role. Pronouns are left to the caller."""
    if HAN.search(text):
        return _chinese_mentions(text, problem)
    words = _NAME_OR_WORD.finditer(text)
    given = {name.lower() for name in problem.characters}
    if problem.kind == "dialogue" and (present := speakers(problem.story)):
        # Only speakers witness anything, so other capitals are places, titles and absent people.
        given |= {part.lower() for name in present for part in name.split()}
        return [word.span() for word in words if given.intersection(word[0].lower().split())]
    cast = _english_cast(problem.story) | given
    return [
        word.span() for word in words if word["name"] or word[0] in cast or _ROLE.fullmatch(word[0])
    ]


@lru_cache(maxsize=1024)
def _english_cast(story: str) -> frozenset[str]:
    """The words that stand for one of the story's people even in lower case."""
    words = Counter(word[0] for word in _NAME_OR_WORD.finditer(story))
    names = {
        word.lower()
        for word, count in words.items()
        # One capital may only open a sentence.
        if count > 1 and word.lower() not in words and re.fullmatch(NAME, word)
    }
    roles = {actor[1].lower() for actor in _ACTOR.finditer(story)}
    return frozenset((names | roles) - _NOT_ROLES)


def _chinese_mentions(text: str, problem: Problem) -> list[Span]:
    cast = _chinese_cast(problem.story) | set(problem.characters)
    spans: list[Span] = []
    start = 0
    while start < len(text):
        ends = [start + size for size in (2, 3, 4) if text[start : start + size] in cast]
        if marked := _ZH_MARKED.match(text, start):
            ends.append(marked.end())
        if ends:
            spans.append((start, min(max(ends), len(text))))
        start = max(ends, default=start + 1)
    return spans


@lru_cache(maxsize=1024)
def _chinese_cast(story: str) -> frozenset[str]:
    """The clauses' subjects that act like people or are spelt like names."""
    subjects = {subject[0] for subject in _ZH_SUBJECT.finditer(story)}
    # A third character seen once is more likely an adverb than the end of a name.
    return frozenset(
        name[:2] if len(name) > 2 and _trigrams(story)[name] < 2 else name for name in subjects
    )


@lru_cache(maxsize=8)
def _trigrams(story: str) -> Counter[str]:
    return Counter(story[start : start + 3] for start in range(len(story)))
