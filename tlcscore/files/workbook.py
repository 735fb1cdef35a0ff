"""Excel workbooks, old and new."""

import datetime
import io
import logging
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from tlcscore.arrow import from_strings
from tlcscore.errors import InputError
from tlcscore.files.heading import find_heading, is_content
from tlcscore.files.table import SizeCheck, Table


def read_workbook(name: str, content: bytes, check: SizeCheck | None) -> Table:
    """Read the first worksheet that has two columns."""
    rows, first_line = worksheet(name, content, least_width=2)
    head = [list(map(shown, row)) for row in rows[: max(10, 10_000 // len(rows[0]))][:200]]
    if not any(map(is_content, head)):
        raise InputError(f"{name} has no table at the top of its sheet. Move the table there.")
    heading = find_heading(head)
    body = rows[heading.row + 1 :]
    if check:
        check(heading.names, len(body))
    columns = zip(*body, strict=True) if body else [()] * len(heading.names)
    cells = pa.table(list(map(_column, columns)), heading.names)
    lines = np.arange(first_line + heading.row + 1, first_line + len(rows))
    return Table(name, heading.names, cells, lines, top=heading.top)


def worksheet(
    name: str, content: bytes, least_width: int
) -> tuple[Sequence[Sequence[object]], int]:
    """The rows of the first visible sheet that holds a table, and the number of the first."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        for height, width in (2, least_width), (1, 1):
            for title in titles:
                sheet = book.get_sheet_by_name(title, load_merged_cells=False)
                if sheet.start and sheet.height >= height and sheet.width >= width:
                    if len(titles) > 1:
                        logging.getLogger("tlcscore").info(f"{name}: read sheet {sheet.name!r}.")
                    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
                    return rows, sheet.start[0] + 1
    except CalamineError as error:
        raise InputError(
            f"{name} is no readable Excel workbook ({error}). Unpack it, or save it again."
        ) from None
    raise InputError(f"{name} is empty. Check the step that wrote it.")


def shown(cell: object) -> str:
    """A cell as Excel shows it, so that the gene that it made a date of is "1-Mar"."""
    match cell:
        case None:
            return ""
        case float():
            return repr(cell).removesuffix(".0")
        case datetime.date():
            return f"{cell.day}-{cell:%b}"
        case CellError():
            return cell.value
    return str(cell).strip()


def _column(cells: Sequence[object]) -> pa.Array:
    if set(map(type, cells)) <= {float, int, type(None)}:
        return pa.array(cells, pa.float64())
    return from_strings(map(shown, cells))
