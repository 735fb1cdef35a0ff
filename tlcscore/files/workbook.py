"""Excel workbooks, old and new."""

import inspect
import io
import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from tlcscore.arrow import from_numpy, from_strings
from tlcscore.errors import InputError
from tlcscore.files.heading import find_heading, is_content
from tlcscore.files.table import SizeCheck, Table, shown


def _with(method: Callable[..., Any], **options: bool) -> Callable[..., Any]:
    """A method of calamine's, with those of the options that the installed version has."""
    known = inspect.signature(method).parameters
    return partial(method, **{name: value for name, value in options.items() if name in known})


_sheet_named = _with(CalamineWorkbook.get_sheet_by_name, load_merged_cells=False)
_cells_of = _with(CalamineSheet.to_python, preserve_errors=True)  # Or else #DIV/0! is empty.


def read_workbook(name: str, content: bytes, check: SizeCheck | None) -> Table:
    """Read the first worksheet that has two columns."""
    sheet = _worksheet(name, content, least_width=2)
    head = _text_rows(sheet, min(200, max(10, 10_000 // sheet.width)))
    if not any(map(is_content, head)):
        raise InputError(f"{name} has no table at the top of its sheet. Move the table there.")
    heading = find_heading(head)
    if check:
        check(heading.names, sheet.height - heading.row - 1)
    body = _cells_of(sheet)[heading.row + 1 :]
    columns = zip(*body, strict=True) if body else [()] * len(heading.names)
    cells = pa.table(list(map(_column, columns)), heading.names)
    last = sheet.total_height + 1
    lines = range(last - len(body) + 1, last + 1)
    return Table(name, heading.names, cells, lines, top=heading.top)


def read_worksheet_rows(name: str, content: bytes) -> list[list[str]]:
    """Read the first worksheet that has two rows, as text."""
    return _text_rows(_worksheet(name, content, least_width=1), None)


def _worksheet(name: str, content: bytes, least_width: int) -> CalamineSheet:
    """The first visible sheet that holds a table, or else anything."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        for height, width in (2, least_width), (1, 1):
            for title in titles:
                sheet: CalamineSheet = _sheet_named(book, title)
                if sheet.height >= height and sheet.width >= width:
                    if len(titles) > 1:
                        logging.getLogger("tlcscore").info(f"{name}: read sheet {sheet.name!r}.")
                    return sheet
    except CalamineError as error:
        raise InputError(
            f"{name} is no readable Excel workbook ({error}). Unpack it, or save it again."
        ) from None
    raise InputError(f"{name} is empty. Check the step that wrote it.")


def _text_rows(sheet: CalamineSheet, most: int | None) -> list[list[str]]:
    return [list(map(_text, row)) for row in _cells_of(sheet, nrows=most)]


def _text(cell: object) -> str:
    return shown(getattr(cell, "value", cell))  # Only an error has a value.


def _column(cells: Sequence[object]) -> pa.Array:
    if {type(cell) for cell in cells if cell != ""} <= {float, int}:
        values = from_numpy(np.array([np.nan if cell == "" else cell for cell in cells], float))
        return pc.if_else(pc.is_nan(values), pa.nulls(1, pa.float64())[0], values)
    return from_strings(map(_text, cells))
