"""The role that the words before a formula give it."""

import re
from enum import Enum, auto


class Role(Enum):
    STEP = auto()
    """No words announce it."""
    PREMISE = auto()
    """It is assumed or defined from here on."""
    EXPLANATION = auto()
    """A premise after "where", which holds for the formula before it too."""
    CASE = auto()
    """It is supposed for the rest of its sentence."""
    REASON = auto()
    """It is asserted as known, without proof."""
    CONSEQUENCE = auto()
    EQUATION = auto()
    """A solution starts from it."""
    CLAIM = auto()
    """It is to be judged against the proof that follows."""


FORMULA = r"[@#¶]\d+"
_NEAR = rf"(?=(?: [\w-]+){{0,3}}(?: (?:{FORMULA}|,|and))*$)"
"""A weak cue counts only just before the formula, or before the list that it is in."""
CUES = {
    Role.CLAIM: r"(?:show|prove|verify|demonstrate|check|claim|conjecture|argue)s?(?: that| :)"
    r"|to (?:show|prove)"
    r"|whether|(?:not true|false|wrong|mistake|tempting|(?:might|may) (?:think|expect))|(?:do not"
    r"|don't|cannot|never) \w+",
    Role.PREMISE: r"let(?! us| me)|(?:assum|suppos|defin|denot|requir|impos)(?:e|es|ed|ing)"
    r"|assumptions?|def(?:inition)?(?: [\d.]+)?(?= :|$)|letting|writ(?:e|ing)"
    r"(?! (?:it|this|that|down|out))|(?:such|so|given|considering) that|subject to|satisf(?:y|ies"
    r"|ying)|constraints?|s\.t\."
    rf"|provided|(?:^|(?<=\. )|(?<=: ))(?:given|consider|fix|here)|(?:with|take|taking|set|setting"
    rf"|put|choose|using){_NEAR}",
    Role.EXPLANATION: r"where|in which",
    Role.CASE: rf"if|when|whenever|unless|in (?:the|this) (?:\w+ )?case|under|(?:for|at){_NEAR}",
    Role.REASON: rf"since|because|recall|(?:we|you) know|note that|(?:as|by|from){_NEAR}",
    Role.CONSEQUENCE: r"then|thus|hence|therefore|so(?! that)|consequently|(?:it|this) follows"
    r"|follows (?:that|from)|impl(?:y|ies)|gives(?: us)?|yields?|becomes?"
    r"|leads? to|we (?:\w+ )?(?:have|get|obtain|find|see|conclude|arrive)|results? in|reduces to"
    r"|simplifies|(?:re)?written",
}
CUE = re.compile(
    "|".join(rf"(?P<{role.name}>(?<![\w'-])(?:{words})(?![\w'-]))" for role, words in CUES.items())
)
EQUATION = re.compile(
    r"\b(?:(?:set|sett|equat|equal|put)\w*\b.{0,90}?\b(?:to|equal) (?:zero|0|[@#]\d+)|solv(?:e|ing)"
    r"|first[- ]order condition"
    r"|vanish(?:es)?|(?<!square )roots? of"
    r"|normal equations?|(?:critical|stationary) points?|at (?:the|a) (?:optimum"
    r"|minimum|maximum))\b"
)
NEW_CLAUSE = re.compile(
    r"(?<![\d,] ), (?!and |¶)|\d , (?!and |¶|[@#])|\b(?:is|are|equals|reads|can|will)\b(?! "
    r"(?:defined|denoted))"
)


def find_role(words: str, *, is_display: bool = False) -> Role:
    """Return the role of a formula that comes after `words`, the start of its sentence in lower case."""
    words = words.rstrip(" ,:")
    cues = list(CUE.finditer(words))
    role = Role[cues[-1].lastgroup or ""] if cues else Role.STEP
    if (
        role is Role.PREMISE
        and any(cue["CLAIM"] for cue in cues)
        and re.match("with|such|so|tak|us", cues[-1][0])
    ):
        return Role.CLAIM
    if not is_display or role in (Role.EXPLANATION, Role.CLAIM):
        return role
    if EQUATION.search(words):
        return Role.EQUATION
    if words.endswith(" .") and role is not Role.CONSEQUENCE:
        return Role.STEP  # The cue belongs to a sentence that has ended.
    # A display is a premise only if the cue governs it, and not an earlier part of the sentence.
    rest = words[cues[-1].end() :] if cues else ""
    is_assumed = bool(cues) and bool(re.match("assum|suppos", cues[-1][0])) and "," not in rest
    is_weak = bool(cues) and (
        cues[-1][0] in ("for", "at", "as", "by", "from", "under", "so that", "using", "taking", "take")
    )
    ends_in_formula = bool(re.search(r"[@#]\d+$", rest))
    if role in (Role.PREMISE, Role.CASE, Role.REASON) and (
        is_weak or ends_in_formula or (NEW_CLAUSE.search(rest) and not is_assumed)
    ):
        return Role.STEP
    return role
