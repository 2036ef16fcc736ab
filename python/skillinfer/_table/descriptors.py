"""Numbers that describe an entity, such as its size or price, in a table of scores."""

from __future__ import annotations

import re

import numpy as np

from skillinfer._support.arrays import Bools, Floats
from skillinfer._table.dataset import Dataset

_QUANTITY = re.compile(
    r"params?|parameters?|size|tokens?|[a-z]?flops?|g?macs|compute|layers|vocab(ulary)?|vram"
    r"|price|pricing|cost|latency|throughput|runtime|duration|seconds|minutes|hours|co2|co₂"
    r"|context|window|year|age|date|steps?|epochs?|likes|downloads|votes|income|salary"
    r"|shots|fewshot|seed|lr|metadata"
)
_FILLER = re.compile(
    r"n|num|number|no|of|count|model|total|active|max|mean|avg|(pre)?train(ing)?|data(set)?"
    r"|length|release[d]?|birth|in|per|input|output|img|image|hub|usd|years|[kmbt]|ms|s"
)
_UNIT = re.compile(r"[(\[] *([KMBT]|[KMGT]i?B|m?s|sec|kg|USD|[mb]illions?|1[eE]\d+|[$€£].*) *[)\]]")
# A lone letter in brackets may also name a part, as in "Question 1 (B)".
_LETTER = re.compile(r"[(\[] *[A-Za-z] *[)\]]")
_ONE_SCALE = 4
_FEWEST_IDS = 8


def find_descriptors(data: Dataset) -> Bools:
    """By their names, if most of the other columns share a scale, as scores do.

    `Params (B)` is enough. A name that only holds such a word, as `Long Context` and
    `date_understanding` do, counts if its values also leave that scale.
    """
    is_hinted, is_plain = np.array([_reading(str(name)) for name in data.features.names]).T
    sizes = np.maximum(np.abs(data.columns.min), np.abs(data.columns.max))
    is_id = _find_ids(data, sizes)
    is_hinted, is_plain = is_hinted | is_id, is_plain | is_id
    if data.descriptions:  # a survey's `Q7` may ask "What is your age?"
        is_hinted |= [text.endswith("?") and _asks_for_one(text) for text in data.descriptions]
    others = sizes[~is_hinted & data.columns.varies]
    # Two short codes, such as gender and education, are no sign of a table of scores.
    if len(others) < 2 or (len(others) == 2 and np.isin(others, np.arange(2, 11)).all()):
        return np.zeros(len(sizes), dtype=bool)
    usual = np.median(others)
    if np.mean((usual / _ONE_SCALE <= others) & (others <= usual * _ONE_SCALE)) < 0.75:
        return np.zeros(len(sizes), dtype=bool)
    end = next((end for end in (1, 10, 100) if usual <= end), usual * _ONE_SCALE)
    if usual <= 10:  # a rating scale, on which "Price" and "Size" are things to be rated
        is_plain &= ~np.isin([data.columns.min, data.columns.max], np.arange(11)).all(axis=0)
    return np.asarray(data.columns.varies & (is_plain | (is_hinted & (sizes > end))))


def _find_ids(data: Dataset, sizes: Floats) -> Bools:
    """Whole numbers that differ and dwarf the scores, or that ascend in the first column."""
    usual = np.median(sizes[data.columns.varies]) if data.columns.varies.any() else 0
    is_id = (data.columns.min > 1000 * usual) & (usual > 1)
    is_id[0] |= data.columns.min[0] > 10 * usual and (np.diff(data.values[:, 0]) > 0).all()
    for at in np.flatnonzero(is_id):
        cells = data.values[:, at]
        is_id[at] = not (cells % 1).any() and len(np.unique(cells)) == len(cells) >= _FEWEST_IDS
    return np.asarray(is_id)


def _asks_for_one(question: str) -> bool:
    return _reading(question)[0] or "how old" in question.casefold()


def _reading(name: str) -> tuple[bool, bool]:
    """Whether the name hints at such a quantity, and whether it says nothing else."""
    bare = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", re.sub(r"\(.*\)|\[.*\]", " ", name))
    words = re.findall(r"[^\W_]+", bare.casefold())
    has_quantity, has_unit = any(map(_QUANTITY.fullmatch, words)), bool(_UNIT.search(name))
    if not (has_quantity or has_unit):
        return False, False
    is_all = all(_QUANTITY.fullmatch(word) or _FILLER.fullmatch(word) for word in words)
    return True, is_all or (has_unit and (has_quantity or not _LETTER.search(name)))
