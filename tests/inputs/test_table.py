"""Files as spreadsheets save them give the clean file's result, or a message."""

import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from adoption_sim import InputError
from adoption_sim.inputs.table import read_table

CLEAN = "id,prior_mean,patients\n007,0.35,12\nNA,0.4,1200\nZoë,0.125,0\n"
EXPECTED = (("007", "NA", "Zoë"), [0.35, 0.4, 0.125], [12, 1200, 0])


def read(source):
    table = read_table(source, ["id"], ["prior_mean", "patients"])
    return table.ids(), list(table.shares("prior_mean")), list(table.numbers("patients"))


def saved(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    return tmp_path / "a.csv"


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.strip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("1200", "1\u202f200"),
        CLEAN.replace("id,prior_mean,patients", " ID ,Prior Mean,PATIENTS"),
        CLEAN.replace("0.35", "35%").replace("0.125", "12.5 %"),
        "id,prior mean (%),patients\n007,35,12\nNA,40,1200\nZoë,12.5,0\n",
        'Survey, by id; 2024\n\n"Two\nlines"\n' + CLEAN,
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("patients", "patients,notes").replace("12\n", '12,"a,\nb"\n'),
        CLEAN.replace("12\n", "12,,\n"),
    ],
)
def test_a_saved_file_gives_the_clean_result(tmp_path, text):
    assert read(saved(tmp_path, text)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.4", "70"), r"row 3: prior_mean is '70'.*0\.7 or 70%"),
        ("Title\n\n" + CLEAN.replace("\nNA,0.4", "\n\nNA,x"), "row 6: prior_mean is 'x'"),
        (CLEAN.replace("0.4", "1e999"), "row 3.*finite"),
        (CLEAN.replace("0.4", "#DIV/0!"), "row 3.*finite"),
        (CLEAN.replace("0.4", "0,4"), "row 3: 4 cells under a header of 3"),
        (CLEAN.replace("1200", "12%"), "row 3.*12 or 0.12"),
        (CLEAN.replace("Zoë", "007"), "row 4: id is '007'.*row 2"),
        (CLEAN.replace("Zoë", ""), "row 4: id is blank"),
        (CLEAN.replace("NA", '"NA'), "row 3: a quotation mark"),
        ('id,notes\n1,"open\n2,b\n', "row 2: a quotation mark"),
        ("id;prior_mean;patients\n1;35%;1.200\n", "row 2.*thousands or decimals"),
        ("id,prior_mean %,patients\n1,0.5,3\n", "row 2.*share or a percentage"),
        (CLEAN + "Total,0.875,1212\n", "row 5: 'Total'"),
        (CLEAN + "\nCollected in May\n", "row 6: 'Collected"),
        (CLEAN + CLEAN, "row 5.*second header"),
        (CLEAN.replace("patients", "ID"), "two id columns"),
        ("1,0.5\n", "no header"),
        ("", "empty"),
        ("id,prior_mean\n,\n", "no rows"),
    ],
)
def test_a_doubtful_file_is_refused_by_row(tmp_path, text, message):
    with pytest.raises(InputError, match=f"^a.csv.*{message}"):
        read(saved(tmp_path, text))


@pytest.mark.parametrize(("encoding", "row"), [("cp1252", 4), ("utf-16", 1)])
def test_an_encoding_is_never_guessed(tmp_path, encoding, row):
    with pytest.raises(InputError, match=f"row {row}: this is not UTF-8"):
        read(saved(tmp_path, CLEAN, encoding))


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    rows = [["Survey"], [], [None, "Id", "Prior mean", "patients"]]
    rows += [[None, *row] for row in zip(*EXPECTED, strict=True)]
    assert read(workbook(tmp_path, notes=[["id", "a name"]], data=rows)) == EXPECTED
    assert read(workbook(tmp_path, data=[rows[2], [None, 7, "35%", 1.234]])) == (
        ("7",),
        [0.35],
        [1.234],
    )
    with pytest.raises(InputError, match="row 7: prior_mean is '2'"):
        read(workbook(tmp_path, data=[*rows, [None, "x", 2, 1]]))
    with pytest.raises(InputError, match="row 7: prior_mean is '#DIV/0!'"):
        read(workbook(tmp_path, data=[*rows, [None, "x", "#DIV/0!", 1]]))
    with pytest.raises(InputError, match="'may' and 'june'"):
        read(workbook(tmp_path, may=rows, june=rows))


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    path = workbook(tmp_path, data=[["Title"], ["id", "group"], [1, "a"], [2], [3, "b"]])
    book = openpyxl.load_workbook(path)
    for cells in ("A1:B1", "B3:B4"):
        book["data"].merge_cells(cells)
    book.save(path)
    assert read_table(path, ["id", "group"]).text("group") == ("a", "a", "b")


def test_a_missing_or_broken_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read(tmp_path / "a.xlsx")
    (tmp_path / "a.xlsx").write_text(CLEAN)
    with pytest.raises(InputError, match="not a workbook"):
        read(tmp_path / "a.xlsx")


def test_a_dataframe_stands_for_a_file():
    frame = pd.DataFrame(dict(zip(["id", "prior_mean", "patients"], EXPECTED, strict=True)))
    for given in (frame, frame.astype(object), frame.convert_dtypes(), frame.set_index("id")):
        assert read(given) == EXPECTED


def test_importing_the_readers_loads_no_heavy_module():
    code = (
        "import sys; from adoption_sim.inputs import observed, physicians, ties;"
        "sys.exit('pandas' in sys.modules or 'pyarrow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
