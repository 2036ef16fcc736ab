"""The library's messages, with flags in place of the options that they name."""

import ast
import shlex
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
    Option("instrument"): "--features",
    Option("levels"): "a column levels in --features",
    Option("noise", "'stderr'"): "--noise stderr",
    Option("normalize", "True"): "--normalize",
    Option("normalize", "False"): "--no-normalize",
}
_NOT_SPLIT_AT_COMMAS = ("na_values", "task_metric")


def flag_of(argument: str) -> str:
    return _IRREGULAR_FLAGS.get(argument, "--" + argument.replace("_", "-"))


def with_flags(text: str, arguments: Collection[str]) -> str:
    """Such as `--na-values` for `na_values=`, for the `arguments` that the command has."""

    def spell(option: Option) -> str:
        if option in _IRREGULAR_VALUES:
            return _IRREGULAR_VALUES[option]
        if option.name not in arguments:
            return str(option)
        flag = flag_of(option.name)
        if not option.value:
            return flag
        return " ".join(f"{flag} {value}" for value in _as_typed(option.name, option.value))

    return Message(text).spelt(spell)


def _as_typed(name: str, value: str) -> list[str]:
    """What follows each use of the flag. A list or a mapping is put as a shell takes it."""
    try:
        given = ast.literal_eval(value)
    except (SyntaxError, ValueError):  # a placeholder
        return [value]
    if isinstance(given, dict):
        lists = {key: each if isinstance(each, list) else [each] for key, each in given.items()}
        return [shlex.quote(f"{key}={one}") for key, each in lists.items() for one in each]
    if not isinstance(given, list):
        return [value]
    texts = [str(each) for each in given]
    if name not in _NOT_SPLIT_AT_COMMAS:
        texts = [",".join('"' + t.replace('"', '""') + '"' if "," in t else t for t in texts)]
    return [shlex.quote(text) for text in texts]
