"""How the ideal reader answers a question: with the last place that its prompt shows."""

import re


def answer_naively(prompt: str) -> str:
    """An answer in the form that is asked for, with no theory of mind behind it."""
    if "The answer found from them: " in prompt:
        return prompt.rpartition("The answer found from them: ")[2].partition("\n")[0]
    context, _, asked = prompt.rpartition("Question: ")
    facts, heading, _ = context.partition("\nFacts:\n")
    if heading:
        context = re.sub(r"in\((.+?), (.+?)\)", r"The \1 is in the \2.", context[len(facts) :])
    question = asked.partition("\n")[0]
    thing = re.search(r"the ([\w -]+?)(?: really| now| at the beginning| is)?\?", question)
    said = r"[Tt]he {} (?:is in|to|in) the (.+?)(?: and shut it)?(?:\.|$)"
    places = re.findall(said.format(re.escape(thing[1])), context, re.MULTILINE) if thing else []
    end = 0 if "beginning" in question else -1
    if options := re.findall(r"(?m)^\(([A-Z])\) (.*)", asked):
        places = [place for place in places if place in dict(map(reversed, options))]
        if not places and question.startswith("Where") and "text of one option" in asked:
            return "I cannot tell."
        place = places[end] if places else min(text for _, text in options)
        return _choose(prompt, next(x for x, text in options if text == place), place)
    if "yes or no" in asked:
        return "Answer: no" if "(nothing)" in context else "Answer: yes"
    if places and "short phrase" in asked:
        return f"Answer: {places[end]}"
    holders = re.findall(r"(?m)^Events known to ([^:,\n]+)", context)
    names = [name for group in holders for name in group.split(" and ")] or re.findall(
        r"(?m)^(?!Story|Target|Information)(\w+): ", context
    )
    return (
        f"Answer: {', '.join(dict.fromkeys(names))}"
        if "the names" in asked
        else "Answer: They talked."
    )


def _choose(prompt: str, letter: str, text: str) -> str:
    closing = prompt.rpartition("\n")[2]
    if "option alone" in closing or "without its letter" in closing:
        return f"Answer: {letter if 'alone' in closing else text}"
    if re.search("square brackets|方括号", closing):
        return f"Answer: [[{letter}]]"
    return (
        f"Answer: ({letter})"
        if "one option in parentheses" in closing
        else f"Answer: ({letter}) {text}"
    )
