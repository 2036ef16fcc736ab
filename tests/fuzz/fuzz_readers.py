"""An atheris target for the readers of tables and side files. See README.md.

An input's first byte chooses the reader and its options, and the rest is the file.
"""

import importlib
import io
import json
import linecache
import pkgutil
import random
import re
import sys
import tempfile
import warnings
import zipfile
from functools import partial
from pathlib import Path

import atheris
import numpy as np
import pandas as pd

with atheris.instrument_imports(include=["skillinfer"], enable_loader_override=False):
    import skillinfer.io
    from skillinfer._support.json_text import load_json_values
    from skillinfer.io import read_features, read_records, read_results, read_targets, write_table

    for module in pkgutil.iter_modules(skillinfer.io.__path__):  # some load only on first use
        importlib.import_module(f"skillinfer.io.{module.name}")

TESTS = Path(__file__).parents[1]
SHEET = "xl/worksheets/sheet1.xml"
CELLS = (
    "|-|0|-99|007|1e308|-1e308|1e999|nan|1,5|1.234,5|5%|2/0|3 / 5|1 ± 2|1 (2)|4 - Agree|Agree|Yes|"
    'Total|Average|Rank|model|id|a|a_stderr|Points Possible|²|٣|\ud800|"|=1|' + "9" * 400
).split("|")
VALUES = [None, True, -1, 0.5, 10**400, float("nan"), [], {}, [[]], [{}], {"a": {}}, {"": [1]}]


def table(path, **options):
    found = skillinfer.io.read_table(path, **options)
    values = found.values
    assert values.index.is_unique
    assert values.columns.is_unique
    assert set(values.dtypes) <= {np.dtype(float)}
    assert not np.isinf(values.to_numpy()).any()
    assert found.attributes.index.equals(values.index)
    assert found.standard_errors is None or found.standard_errors.shape == values.shape
    " ".join(map(str, [*values.index, *values.columns, *found.left_out])).encode()


def sheet(path):
    """The input is a sheet's XML, since a changed archive would fail its checksum."""
    xml = path.read_bytes()
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, xml if name == SHEET else old.read(name))
    table(path)


READERS = [
    ("t.csv", table),
    ("t.md", table),
    ("t.csv", partial(table, long=("model", "task", "score"), duplicates="mean")),
    ("t.csv", partial(table, header_row=2, skip_rows=[3], na_values=-99, recode={"Agree": 4})),
    ("t.csv", partial(table, header_row=0, sep=";", decimal=",", index_col=False)),
    ("t.json", partial(table, task_metric="acc_norm")),
    ("t.xlsx", sheet),
    ("t.csv", read_records),
    ("t.csv", read_features),
    ("t.csv", read_targets),
    ("t.json", read_targets),
    ("t.csv", partial(read_results, entities=["m"], features=["a", "b"])),
    ("t.json", partial(read_results, entities=["m"], features=["a", "b"])),
    ("t.json", partial(table, sheet="columns")),
]


def saved(suffix):
    path = FOLDER / f"seed{suffix}"
    write_table(FRAME, path)
    return path.read_bytes()


def seeds():
    """Pairs of a reader's position and a file."""
    for path in (TESTS / "io" / "inputs").iterdir():
        head = b"".join(path.read_bytes().splitlines(keepends=True)[:14])
        yield from ((k, head) for k in ([1] if path.suffix == ".md" else [0, 3]))
    for path in (TESTS / "io" / "lm_eval" / "new").glob("*/*"):
        yield from ((k, path.read_bytes()) for k in (0, 5))
    for orient in ("records", "split", "table", "index", "columns"):
        yield 0, FRAME.to_json(orient=orient).encode()
    yield 13, FRAME.to_json().encode()
    yield from ((0, saved(suffix)) for suffix in (".xlsx", ".parquet", ".tsv.gz"))
    yield 2, b"model,task,score,stderr\nm,a,1,0.1\nm,b,2,\nn,a,3,0.2\nn,a,4,0.1\n"
    yield 4, b"1,5;2;x\n3;4,25;y\n"
    yield 6, zipfile.ZipFile(io.BytesIO(WORKBOOK)).read(SHEET)
    yield 7, saved(".csv")
    yield 8, b"feature,lower,upper,levels,cost\na,0,1,,2\nb,,,1..5,\n"
    yield 8, b"item,wording,labels,scale,key\na,Calm?,1=No; 2=Yes; 9=Refused,S,-1\nb,,,S,1\n"
    yield 9, b"target,feature,weight\nt,a,2\nt,b,\n"
    yield 10, b'{"t": {"a": 2, "b": -0.5}}'
    yield 11, b"entity,feature,value,stderr\nm,a,1,0.1\nm,b,failed,\n"
    yield 12, b'[{"entity": "m", "feature": "a", "value": 1, "stderr": null}]'
    yield 12, b'{"results": {"a": {"acc": 1, "acc_stderr": 0}}, "config": {"model_args": "path=m"}}'


def changed(value, rng):
    """JSON with one part replaced, renamed or copied, at any depth."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice([rng.choice(CELLS), rng.choice(VALUES), [value], {"a": value}])
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value, dict) and rng.random() < 0.2:
        value[rng.choice(CELLS)] = rng.choice([value.pop, value.get])(key)
    else:
        value[key] = changed(value[key], rng)
    return value


def mutate(data, most, seed):
    """Changed bytes seldom leave JSON valid or a row whole, so half the changes are to a cell."""
    rng = random.Random(seed)
    if rng.random() < 0.5:
        return atheris.Mutate(data, most)
    try:
        values = load_json_values(data[1:], "the input")
        text = "\n".join(json.dumps(changed(value, rng)) for value in values)
    except ValueError:
        parts = re.split(r"([,;|\t\n<>])", data[1:].decode(errors="replace"))
        parts[rng.randrange(0, len(parts), 2)] = rng.choice(CELLS)
        text = "".join(parts)
    return (data[:1] + text.encode(errors="replace"))[:most]


def is_ours(error):
    """A refusal is raised by our own `raise`, while a library's error names no cause."""
    trace = error.__traceback__
    while trace.tb_next:
        trace = trace.tb_next
    path = Path(trace.tb_frame.f_code.co_filename)
    line = linecache.getline(str(path), trace.tb_lineno)
    return "skillinfer" in path.parts and line.lstrip().startswith("raise")


def test_one_input(data):
    if not data:
        return
    name, read = READERS[data[0] % len(READERS)]
    path = FOLDER / name
    path.write_bytes(data[1:])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", RuntimeWarning)
        try:
            read(path)
        except (ValueError, KeyError) as error:
            if not is_ours(error):
                raise


if __name__ == "__main__":
    scratch = tempfile.TemporaryDirectory()
    FOLDER = Path(scratch.name)
    FRAME = pd.DataFrame(
        {"maker": ["u", "v", "u"], "a": [0.5, np.nan, 2], "b": [1, 2, 4]},
        pd.Index(["m", "n", "o"], name="model"),
    )
    WORKBOOK = saved(".xlsx")
    if (corpus := Path(sys.argv[1])).is_dir():
        for number, (reader, content) in enumerate(seeds()):
            (corpus / f"seed-{number}").write_bytes(bytes([reader]) + content)
    atheris.Setup(sys.argv, test_one_input, custom_mutator=mutate)
    atheris.Fuzz()
