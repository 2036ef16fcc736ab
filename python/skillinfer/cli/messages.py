"""The library's messages, with flags in place of the options that they name."""

from collections.abc import Collection

from skillinfer._present.messages import Message, Option

__all__: list[str] = []


_IRREGULAR_FLAGS = {
    "k": "-k",
    "methods": "--method",
    "n_threads": "--threads",
    "predictions": "--prediction",
}
_IRREGULAR_VALUES = {
    Option("groups", "validation.twins(pop)['group']"): "--group-twins",
    Option("index_col", "False"): "--index-col none",
    Option("normalize", "True"): "--normalize",
    Option("normalize", "False"): "--no-normalize",
}


def flag_of(argument: str) -> str:
    return _IRREGULAR_FLAGS.get(argument, "--" + argument.replace("_", "-"))


def with_flags(text: str, arguments: Collection[str]) -> str:
    """Such as `--na-values` for `na_values=`, for the `arguments` that the command has."""

    def spell(option: Option) -> str:
        if option in _IRREGULAR_VALUES:
            return _IRREGULAR_VALUES[option]
        if option.name not in arguments:
            return str(option)
        return f"{flag_of(option.name)} {option.value}" if option.value else flag_of(option.name)

    return Message(text).spelt(spell)


def cause_of(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory: try fewer features, entities or threads"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    # str() would drop a message's options, and put a KeyError's in quotes.
    is_text = len(error.args) == 1 and isinstance(error.args[0], str)
    return str(error) if not is_text else error.args[0]
