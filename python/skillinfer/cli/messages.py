"""The library's messages in the words of the command line."""

import re
from collections.abc import Collection

_IRREGULAR_FLAGS = {
    "k": "-k",
    "methods": "--method",
    "n_threads": "--threads",
    "predictions": "--prediction",
}
_PYTHON_PHRASES = {
    "build the population with normalize=True": "pass --normalize",
    "groups=validation.twins(pop)['group']": "--group-twins",
    "(False for none)": "('none' for none)",
    "; a mapping can name each one": "",
}
# A quoted label is matched first, so that nothing inside it is taken for an argument.
_ARGUMENT = re.compile(
    r"""(?<![\w=])(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | ^(?P<subject>\w+)(?=\ (?:must|is|repeats|puts|describes)\b)
    | (?<![\w/.-])(?P<name>\w+)=(?P<value>(?=['"\w]))?""",
    re.VERBOSE,
)


def flag_of(argument: str) -> str:
    return _IRREGULAR_FLAGS.get(argument, "--" + argument.replace("_", "-"))


def with_flags(message: str, arguments: Collection[str]) -> str:
    """Turn `na_values=` into `--na-values`, for the `arguments` that the command has."""

    def replace(match: re.Match[str]) -> str:
        argument = match["subject"] or match["name"]
        if argument not in arguments:
            return match[0]
        return flag_of(argument) + ("" if match["value"] is None else " ")

    for phrase, replacement in _PYTHON_PHRASES.items():
        message = message.replace(phrase, replacement)
    return _ARGUMENT.sub(replace, message)


def cause_of(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory: try fewer features, entities or threads"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    # A KeyError would put its whole message in quotes.
    return str(error.args[0] if isinstance(error, KeyError) and error.args else error)


def counted(count: int, one: str, several: str | None = None) -> str:
    """Such as "1 entity" or "2,999 entities"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def entities(count: int) -> str:
    return counted(count, "entity", "entities")
