"""Draws that each have their own row of probabilities or logits, read a few rows at a time."""

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain, islice
from numbers import Number
from typing import Any

import numpy as np

from urnstat._arrays import Floats, Ints
from urnstat._data.inputs import to_array
from urnstat._labels.matching import match_values
from urnstat._labels.spelling import read_number
from urnstat._labels.values import plain, show
from urnstat._sources.series import refuse_unpaired

_BLOCK = 2**17
"""So many numbers at a time stay in the cache."""
_SUM_SLACK = {1: 0.15, 2: 0.02}
"""How far from 1 a row of probabilities may total, by the bytes in each."""
_WIDE_SUM_SLACK = 1e-3
_TYPED_VALUES = 4
_LONG_ROW = 1024
"""Longer rows of narrow floats are worked on in float32, which halves the time."""
_ONE_REFERENCE = "If all draws have one reference, use identity_test."


def read_classes(rows: Any, outcomes: Any) -> tuple[list[Any], Any]:
    """The names of the columns if the rows are a frame, or batches of frames; and the rows, still whole."""
    remedy = (
        "To pair them by label, pass probabilities.loc[outcomes.index]; by position, outcomes.to_numpy()."
    )
    refuse_unpaired(outcomes, rows, remedy)
    first = rows
    if isinstance(rows, Iterator):
        head = list(islice(rows, 1))
        first, rows = next(iter(head), None), chain(head, rows)
    elif isinstance(rows, list | tuple) and rows:
        first = rows[0]
    return _names(first), rows


def _names(batch: Any) -> list[Any]:
    """One column is the chance of a 1, whatever it is called."""
    names = list(map(plain, getattr(batch, "columns", ())))
    return names if len(names) > 1 else []


def read_outcomes(outcomes: Any, classes: list[Any]) -> tuple[Ints, list[Any]]:
    """Each draw's column, in the shape that the draws came in; and the `classes`, if the draws go by them."""
    array = _as_array(outcomes)
    numbered = array.dtype.kind in "biuf"
    # Beside names such as p_cat, a number can only be a position.
    if classes and (not numbered or all(isinstance(read_number(name), Number) for name in classes)):
        return _by_name(array, classes), classes
    if numbered:
        wrong = ~((array == np.round(array + 0.0)) & (array >= 0) & (array < 2.0**62)).ravel()
    else:
        wrong = np.array([not isinstance(value, Number) for value in array.ravel().tolist()])
    if numbered and not wrong.any():
        return array.astype(np.int64), []
    value = array.item(at := int(wrong.argmax()))
    remedy = "Number the classes, and leave out padding and missing draws with their rows."
    if isinstance(value, str):
        remedy = "To use labels, name the columns: pandas.DataFrame(probabilities, columns=model.classes_)."
    elif isinstance(value, float) and 0 < value < 1:
        remedy = "The outcomes come first, and their probabilities second."
    raise ValueError(
        f"Draw {at} is {show([value])}, but an outcome must be the index of a column, from 0. {remedy}"
    )


def read_numbers(draws: Any, name: str) -> Any:
    """Draws that each have a law, in the shape and type that they came in. A missing one is NaN."""
    if isinstance(draws, str | bytes | Mapping | Set) or not isinstance(draws, Iterable):
        raise TypeError(f"{name} must be a sequence of numbers in order, not {type(draws).__name__}.")
    array = _as_array(draws)
    if array.dtype.kind in "biuf":
        return array
    values = list(map(plain, array.ravel().tolist()))
    if wrong := [value for value in values if not isinstance(value, Number | None)]:
        raise TypeError(f"{name} must be numbers, not {show(wrong)}. Convert them, or number the outcomes.")
    return np.array(values, dtype=float).reshape(array.shape)


def _as_array(outcomes: Any) -> Any:
    """Batches of different lengths are joined."""
    if isinstance(outcomes, str | bytes | Mapping | Set) or not isinstance(outcomes, Iterable):
        raise TypeError(f"outcomes must be a sequence of draws in order, not {type(outcomes).__name__}.")
    if not hasattr(outcomes, "__array__"):
        outcomes = list(outcomes)
        if outcomes and not isinstance(outcomes[0], Number | str):
            batches = [to_array(batch) for batch in outcomes]
            # A stack's shape is checked against the rows', which a square one could not pass.
            stacked = len({batch.shape for batch in batches}) == 1 and batches[0].size != len(batches)
            outcomes = np.array(batches) if stacked else np.concatenate([batch.ravel() for batch in batches])
    array = np.atleast_1d(_unmasked(to_array(outcomes)))
    if not array.size:
        raise ValueError("There are no outcomes. At least one draw is needed.")
    if array.dtype.kind == "O" and all(isinstance(value, Number | np.bool_) for value in array.flat):
        return np.array(array.tolist())
    return array


def _by_name(array: Any, classes: list[Any]) -> Ints:
    draws = array.ravel().tolist()
    distinct = list(dict.fromkeys(draws))
    labels, names = match_values(distinct, classes)
    columns = {name: column for column, name in enumerate(names)}
    if len(columns) < len(classes):
        raise ValueError(f"Two of the columns ({show(classes, 8)}) name one outcome. Keep only one.")
    found = {draw: columns.get(label, -1) for draw, label in zip(distinct, labels, strict=True)}
    drawn = np.fromiter(map(found.__getitem__, draws), np.int64, len(draws))
    if drawn[at := int(drawn.argmin())] < 0:
        raise ValueError(
            f"Draw {at} is {show([draws[at]])}, which names none of the columns ({show(classes, 8)}). Give "
            "each outcome a column of its name, and leave out missing draws with their rows."
        )
    return drawn.reshape(array.shape)


def read_rows(rows: Any, outcomes: Ints, *, logits: bool) -> Iterator[Floats]:
    """New arrays that each hold the logits of a few rows. The largest in each row is finite."""
    flat, done, width = outcomes.ravel(), 0, None
    for block, itemsize in _joined(_blocks(rows, outcomes.shape, logits)):
        drawn = flat[done : done + len(block)]
        if len(drawn) < len(block):
            raise ValueError(f"There are more rows than the {len(flat):,} outcomes. Each draw needs one row.")
        if logits and not done and _are_probabilities(block, itemsize):
            raise ValueError(
                "These logits look like probabilities: none is negative, and each row totals 1. Pass them as "
                "probabilities=. If they really are logits, subtract 1 from them, which changes nothing."
            )
        values = _checked_logits(block, done) if logits else _log_probabilities(block, itemsize, done)
        width = width or values.shape[1]
        if values.shape[1] != width:
            raise ValueError(
                f"Row {done} has {values.shape[1]:,} entries, but those before it have {width:,}. Pad the "
                "short rows with probability 0, or logit -inf."
            )
        if drawn.max() >= width:
            at, remedy = int(np.argmax(drawn >= width)), "Give every outcome a column."
            if flat.min() > 0 and flat.max() == width:
                remedy = "If the classes are numbered from 1, subtract 1."
            elif block.shape[1] == 1:
                remedy = f"A flat array gives each draw's probability of being 1. {_ONE_REFERENCE}"
            raise ValueError(
                f"Draw {done + at} is {drawn[at]}, but the rows give only the outcomes 0 to {width - 1}. "
                + remedy
            )
        yield values
        done += len(drawn)
    if done < len(flat):
        raise ValueError(f"There are {done:,} rows for {len(flat):,} outcomes. Each draw needs one row.")


def _unmasked(array: Any) -> Any:
    if isinstance(array, np.ma.MaskedArray):
        return np.ma.filled(array.astype(float), np.nan)
    return np.asarray(array)


def _blocks(rows: Any, shape: tuple[int, ...], logits: bool) -> Iterator[tuple[Floats, int]]:
    """Rows as 2-D arrays of floats, with the bytes that each number had. A flat array is one column."""
    if isinstance(rows, str | bytes | Mapping | Set) or not isinstance(rows, Iterable):
        raise TypeError(
            f"Expected a row for each draw, as an array or batches of arrays, not {type(rows).__name__}. "
            + _ONE_REFERENCE
        )
    whole = hasattr(rows, "__array__") or (
        isinstance(rows, list | tuple) and rows and isinstance(rows[0], Number)
    )
    are_rows, names = None, None
    for given in [rows] if whole else rows:
        names = _names(given) if names is None else names
        if _names(given) != names:
            raise ValueError(
                f"A batch has the columns {show(_names(given), 8) or 'unnamed'}, but the first has "
                f"{show(names, 8) or 'unnamed'}. Give every batch the same columns, in the same order."
            )
        batch: Any = given if hasattr(given, "detach") else _unmasked(given)
        if batch.ndim == 1 and not whole and are_rows is None:
            # Read the wrong way, the rows would not be as many as the draws.
            are_rows = logits or abs(float(batch.sum()) - 1) <= _slack(batch.itemsize)
        if batch.ndim < 2:
            batch = batch.reshape(1, -1) if are_rows else batch.reshape(-1, 1)
        _check_shape(tuple(batch.shape[:-1]), shape, bool(whole))
        for part in _slices(batch):
            numbers = to_array(part)
            if numbers.dtype.kind not in "biufO" or not numbers.size:
                raise TypeError(f"Each row must hold numbers, not {show(numbers.ravel()[:3].tolist())}.")
            narrow = batch.itemsize <= 4 and numbers.shape[1] > _LONG_ROW
            yield (
                numbers.astype(np.float32 if narrow else float),
                batch.itemsize if numbers.dtype.kind == "f" else 8,
            )


def _check_shape(leading: tuple[int, ...], shape: tuple[int, ...], whole: bool) -> None:
    """Outcomes on several axes must lie as the rows do, lest each be set against another's row."""
    own, theirs = [size for size in leading if size != 1], [size for size in shape if size != 1]
    if not whole and theirs == own * 2 and len(own) == 1:
        raise ValueError(
            f"The outcomes have shape {shape}, so each batch of rows could be one sequence, or one step of "
            "them all. Pass outcomes.ravel() for sequences, or outcomes.T.ravel() for steps."
        )
    fits = own == theirs if whole else own[len(own) - len(theirs) + 1 :] == theirs[1:]
    if len(theirs) > 1 and not fits:
        remedy = "transpose or flatten the outcomes, or take the argmax of one-hot labels"
        if not whole and own == theirs[:1]:
            remedy = "if each batch is one step of every sequence, transpose the outcomes"
        elif own[:-1] == theirs[:-1] and abs(own[-1] - theirs[-1]) == 1:
            remedy = "a language model's logits[:, :-1] go with tokens[:, 1:]"
        raise ValueError(
            f"The outcomes have shape {shape}, but the rows come in {'the' if whole else 'a batch of'} shape "
            f"{leading}. Give one index for each row, in the same order: {remedy}."
        )


def _slices(batch: Any) -> Iterator[Any]:
    """Views of a few rows each, so that nothing large is copied or converted."""
    step = max(_BLOCK // max(int(np.prod(batch.shape[1:])), 1), 1)
    for at in range(0, len(batch), step):
        if batch.ndim > 2 and step == 1:
            yield from _slices(batch[at])
        else:
            part = batch[at : at + step]
            yield part.reshape(-1, batch.shape[-1]) if batch.ndim > 2 else part


def _joined(blocks: Iterator[tuple[Floats, int]]) -> Iterator[tuple[Floats, int]]:
    """Small blocks are joined, since each has a fixed cost."""
    waiting: list[Floats] = []
    size, kind = 0, (0, 0)
    for block, itemsize in blocks:
        if waiting and (kind != (block.shape[1], itemsize) or size >= _BLOCK // 4):
            yield np.concatenate(waiting) if len(waiting) > 1 else waiting[0], kind[1]
            waiting, size = [], 0
        waiting.append(block)
        size, kind = size + block.size, (block.shape[1], itemsize)
    if waiting:
        yield np.concatenate(waiting), kind[1]


def _slack(itemsize: int) -> float:
    return _SUM_SLACK.get(itemsize, _WIDE_SUM_SLACK)


def _are_probabilities(block: Floats, itemsize: int) -> bool:
    """Logits that were typed, such as 0 and 1, may total 1 too, but they take few values."""
    return bool(
        block.min() >= 0
        and (np.abs(block.sum(axis=1) - 1) <= _slack(itemsize)).all()
        and len(np.unique(block)) > _TYPED_VALUES
    )


def _checked_logits(block: Floats, done: int) -> Floats:
    if block.shape[1] == 1:
        block = np.minimum(np.hstack([-block, block]), 0)
    tops = block.max(axis=1)
    if not np.isfinite(tops).all():
        at = int(np.argmin(np.isfinite(tops)))
        fault = "only -inf, so no outcome is possible" if tops[at] == -np.inf else f"the logit {tops[at]}"
        raise ValueError(f"Row {done + at} holds {fault}. Logits must be finite, or -inf for probability 0.")
    return block


def _log_probabilities(block: Floats, itemsize: int, done: int) -> Floats:
    highest = 1 + _slack(itemsize) if block.shape[1] > 1 else 1
    if not (block.min() >= 0 and block.max() <= highest):
        at, column = np.argwhere(~((block >= 0) & (block <= 1)))[0]
        percentages = " If they are percentages, divide them by 100." if block.min() >= 0 else ""
        raise ValueError(
            f"Row {done + at} holds {block[at, column]:.6g}, which is not a probability. If the rows are "
            f"logits, pass them as logits=.{percentages}"
        )
    if block.shape[1] == 1:
        block = np.hstack([1 - block, block])
    totals = block.sum(axis=1)
    if (wrong := np.abs(totals - 1) > _slack(itemsize)).any():
        at = wrong.argmax()
        raise ValueError(
            f"The probabilities of row {done + at} total {totals[at]:.6g}, not 1. Give a probability for "
            "every outcome, or divide each row by its total."
        )
    with np.errstate(divide="ignore"):
        return np.log(block, out=block)
