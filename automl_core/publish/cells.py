"""Text in a workbook's cell."""

from typing import Any


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> Any:
    """XlsxWriter's own `write` makes formulas and links of text."""
    if text.startswith("<r>") and text.endswith("</r>"):  # it would take this for its own XML
        styles = [style] if style else []
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:], *styles)
    return sheet.write_string(row, column, text, style) if text else 0
