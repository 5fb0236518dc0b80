"""What the spelling of a name usually means. Each pattern matches the result of `get_base_letter`."""

import re
from functools import cache

GREEK_COEFFICIENTS = "alpha|beta|gamma|delta|eta|theta|kappa|lambda|mu|nu|pi|rho|sigma|tau|omega|Sigma|Omega"

USUALLY_FIXED = re.compile(rf"[abcdkmnpqrstw]|[KN]|\\({GREEK_COEFFICIENTS})|[fgh]\(\)")
USUALLY_RANDOM = re.compile(r"\\epsilon|\\xi|[eUVWYZ]|\\(hat|tilde).*")
"""Under a `random:` line such a name is fixed only if the comment says so."""
NOISE = re.compile(r"\\epsilon")
DATA = re.compile(r"[xyzeXYZ]|\\epsilon")
"""Under a sum sign, such a letter may have lost its index."""
USUALLY_POSITIVE = re.compile(r"(\\hat)?\\sigma|\\pi")
SPREAD = re.compile(r"(\\hat)?([sSR]|\\sigma|\\tau|\w{2,})")
"""If the square of such a name is defined, the name is the positive root."""
USUALLY_SCALAR = re.compile(
    r"(\\hat)?(\\(alpha|gamma|eta|kappa|lambda|nu|pi|rho|sigma|tau)|[ckmnpst]|\w{2,}|N)"
)
COEFFICIENT = re.compile(r"[abck]|\\(alpha|beta|lambda)")
FUNCTION = re.compile(r"(\\(hat|tilde|bar))?([fghp]|\w{2,})")
"""Such a name is a function if a round bracket always follows it."""
SPECIAL_FUNCTION = re.compile(r"[BNOoH]|\\(Gamma|Phi|phi|psi|chi|zeta)")
"""As a function, such a name may have a meaning that is not known here."""
DENSITY = re.compile(r"[pqfP]|\\pi")
DEPENDENT = re.compile(r"[fgLJ]|\\ell|\\hat[yY]|(?!const)\w{2,}")
"""Under a derivative or an integral, such a name is likely to depend on the variable."""
ARBITRARY_CONSTANT = re.compile(r"[Cc]|[Cc]onst.*")
USUALLY_INTEGER = re.compile(r"[ijklmnKMN]|\\ell")
INDEX = re.compile(r"[ijklmhtrsgb]'*|\\ell")


@cache
def get_base_letter(stem: str) -> str:
    r"""Return the letter or word of `stem` with its accent, without fonts, labels and braces: \hat\beta."""
    return re.sub(r"[_^'].*|\\(math[a-z]+|boldsymbol|text|vec)|[{}]", "", stem)


@cache
def is_spelled(convention: re.Pattern[str], stem: str) -> bool:
    return bool(convention.fullmatch(get_base_letter(stem)))


@cache
def remove_accent(stem: str, accents: str = "hat|tilde|bar") -> str:
    return re.sub(rf"^\\(?:{accents})\{{((?:[^{{}}]|\{{[^{{}}]*\}})*)\}}", r"\1", stem)


@cache
def remove_bold(stem: str) -> str:
    return re.sub(r"\\(?:mathbf|boldsymbol|vec)\{([^{}]*)\}", r"\1", stem)


@cache
def is_word(stem: str) -> bool:
    return bool(re.match(r"\\(mathrm|text)\{[^{}]{2}", remove_accent(stem)))


@cache
def is_capital(stem: str) -> bool:
    return get_base_letter(remove_accent(stem)).lstrip("\\")[:1].isupper() and not is_word(stem)
