import pytest


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes under a name, and give the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    """Save sheets, each a list of rows, as a workbook; a cell may be (value, number format)."""
    openpyxl = pytest.importorskip("openpyxl")

    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for r, row in enumerate(rows, start=1):
                for c, content in enumerate(row, start=1):
                    value, style = content if isinstance(content, tuple) else (content, "General")
                    sheet.cell(r, c, value).number_format = style
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return save
