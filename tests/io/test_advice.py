"""Each option that a message suggests works on the file that drew it, in Python and as a flag."""

import ast
import re
import shlex
import warnings
from pathlib import Path

import pytest
from typer.testing import CliRunner

from skillinfer import DataWarning, OptionError, Population
from skillinfer._present.messages import Message, Option
from skillinfer.cli.app import app
from skillinfer.cli.messages import with_flags
from skillinfer.io import ReadOptions

INPUTS = Path(__file__).parent / "inputs"
READING = set(ReadOptions.__annotations__)
ROWS = "".join(
    f"m{i},{50 + i * 7 % 11}.5,{60 + i * 5 % 13}.5,{70 + i * 3 % 7}\n" for i in range(12)
)
TABLE = "model,a,b,c\n" + ROWS
LONG = "model,task,shots,score\n" + "".join(
    f"m{i},{task},{shots},{40 + (i * 7 + j * 3 + shots) % 17}.5\n"
    for i in range(12)
    for j, task in enumerate("abc")
    for shots in (0, 5)
)
TEXTS = {
    "words among scores": TABLE + "x,pending,1,2\ny,55,failed,\n",
    "a word with a comma and a sign": TABLE + 'x,"ill, a=b",61,72\n',
    "an infinite score": TABLE + "x,inf,61,72\n",
    "a row of words": TABLE.replace("m3,", "unit,pts,pts,pts\nm3,"),
    "a row without a label": TABLE + ",55,61,72\n",
    "a title between rows": TABLE.replace("m3,", "Open models,,,\nm3,"),
    "a row twice": TABLE + "m0,55,61,72\n",
    "a short row": TABLE + "x,55\n",
    "no header": ROWS,
    "an unnamed column": TABLE.replace(",b,", ",,"),
    "spaces between cells": TABLE.replace(",", " "),
    "a point or a thousand": "model;a;b\nx;1.234;2\ny;5;3\nz;7;1\n",
    "two decimal marks": TABLE + 'x,"55,25",61,72\n',
    "a total": TABLE + "Total,600,700,800\n",
    "ranks in words": "Rank,model,a\n1st,x,3\n2nd,y,2\n3rd,z,1\n",
    "a total under the ranks": "Rank,model,a\n1,x,3\n2,y,2\nTotal,,5\n",
    "a counting column": "dose,a,b\n" + "".join(f"{i},{i % 3},{i % 5}\n" for i in range(12)),
    "numbered groups": "id,a,sex\nx,1,1 - Male\ny,2,2 - Female\nz,4,1 - Male\n",
    "words beside numbers": "id,age,a,b\nx,31,Never,Often\ny,45,Often,N/A\nz,27,Always,Refused\n",
    "words with commas": 'id,a,b\nx,"Yes, a lot",Nein\ny,Nein,"Yes, a lot"\nz,Nein,Nein\n',
    "a long table": LONG,
    "a long table with a code": LONG.replace("m3,b,0,", "m3,b,0,-999\nm3,d,0,"),
}
FILES = [*sorted(path.name for path in INPUTS.glob("*.csv")), *TEXTS]


def read(path, options):
    """Whether the file loads, and each message."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            Population.from_file(path, **options)
        except OptionError as error:
            return False, [error.args[0]]
    return True, [each.message.args[0] for each in caught if each.category is DataWarning]


def suggested(message):
    """Each option with the value that the message gives it, or that its words point to."""
    quoted = re.findall(r"(?<!\w)'([^']+)'", message)
    for part in message.parts:
        if not isinstance(part, Option) or part.name not in READING or part.value is None:
            continue
        if part.value:
            yield part
        elif part.name == "keep":
            yield Option("keep", repr(quoted[:1]))
        elif part.name == "recode":
            yield Option("recode", repr({re.search(r": '(.*)' is not a number", message)[1]: 55}))
        else:
            # Only the user knows these, and the message says when they apply.
            assert part.name in ("sep", "header_row"), message


def follow(path, taken, depth):
    """Take every piece of advice in turn. Advice on an error has to end in a table."""
    options = {}
    for option in taken:
        value, before = ast.literal_eval(option.value), options.get(option.name)
        if isinstance(before, list | dict) and type(before) is type(value):
            value = before + value if isinstance(value, list) else before | value
        options[option.name] = value
    is_loaded, messages = read(path, options)
    if is_loaded and taken:
        flags = " ".join(with_flags(Message(option), READING) for option in taken)
        result = CliRunner().invoke(app, ["inspect", str(path), *shlex.split(flags), "--json"])
        assert result.exit_code == 0, (flags, result.stderr)
    if is_loaded and depth:
        return messages
    assert depth < 4, messages
    advice = [(message, option) for message in messages for option in suggested(message)]
    assert is_loaded or advice, (taken, messages)
    for message, option in advice:
        assert message not in follow(path, [*taken, option], depth + 1), option
    return messages


@pytest.mark.parametrize("name", FILES)
def test_advice_works(saved, name):
    follow(saved(TEXTS[name]) if name in TEXTS else INPUTS / name, [], 0)
