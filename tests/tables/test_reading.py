import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata

from bayesdsl import evaluate
from support import close, refusal

Y, G = [1234.5, -0.25, 30, 4.75], ["Ärzte", "None", "Ärzte", "None"]
CLEAN = "y,g\n1234.5,Ärzte\n-0.25,None\n30,Ärzte\n4.75,None\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "semicolons": GERMAN.encode(),
    "grouped thousands": GERMAN.replace("1234", "1.234").encode(),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.50"').encode(),
    "currency and brackets": CLEAN.replace("30", "$30").replace("-0.25", "($0.25)").encode(),
    "pasted minus": CLEAN.replace("-", "−").encode(),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "aligned text": CLEAN.replace(",", "   ").encode(),
    "Excel's sep line": f"sep=;\n{GERMAN}".encode(),
    "titles": f"Study 2, wave 1\n\nExported,2024\n\n{CLEAN}".encode(),
    "empty rows and columns": "".join(f",{line},\n,,,\n" for line in CLEAN.splitlines()).encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "footnote": f"{CLEAN}\nSource: the clinic\n".encode(),
    "write.csv": "".join(f'"{i or ""}",{line}\n' for i, line in enumerate(CLEAN.splitlines())).encode(),
    "write.table": "".join(f"{f'{i},' * bool(i)}{line}\n" for i, line in enumerate(CLEAN.splitlines())).encode(),
}


def saved(tmp_path, content, name="d.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_files_as_people_save_them(tmp_path, content):
    table = evaluate("read(f)", f=saved(tmp_path, content))
    assert table.y.tolist() == Y and table.g.tolist() == G


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("y\n1,5\n2,25\n", [1.5, 2.25]),
        ("y;x\n1,234;0,5\n2,345;7\n", [1.234, 2.345]),
        ("y,g\n12%,a\n7.5%,b\n", [0.12, 0.075]),
        ("y,g\n1,a\nNA,a\n.,b\n-,b\n,c\nnull,c\n#N/A,c\n", [1, *[np.nan] * 6]),
        ("y\n" + "1\n" * 40_000 + "2.5\n", [*[1] * 40_000, 2.5]),
    ],
    ids=range(5),
)
def test_a_column_is_typed_from_all_its_rows(tmp_path, content, expected):
    np.testing.assert_allclose(evaluate("read(f)$y", f=saved(tmp_path, content)), expected)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN + "1O.5,None\n", '"1O.5" (row 6'),
        (CLEAN + "1_0,None\n", '"1_0" (row 6'),
        (CLEAN + "inf,None\n", '"inf" (row 6'),
        (CLEAN + "5,none\n", "differ only in case"),
        (CLEAN + "5,5,None\n", "Row 6"),
        (CLEAN + "5\n", "Row 6"),
        (CLEAN + '5,"None\n6,None\n', "line 6 is never closed"),
        (CLEAN + "1269,Total\n", "totals row"),
        (CLEAN + "1269,\n", "statistic of the rows"),
        (CLEAN + "317.25,M\n612,SD\n", "row 6 of"),
        (CLEAN + "\n317.25,\n612,\n", "statistic of the rows"),
        (CLEAN.replace("30,", "1234.25,Ärzte Total\n30,"), "row 4 of"),
        (CLEAN + '"2,5",None\n', "decimal mark"),
        (CLEAN + "5%,None\n", "percentages"),
        ("y,g,y\n1,a,2\n", "both named"),
        ('y,g\n"1,234",a\n"2,345",b\n567,a\n', "decimal or a thousands mark"),
        ("y;g\n1.234;a\n567;b\n891;a\n", "decimal or a thousands mark"),
        ("y,g\n", "no data"),
        ("", "no table"),
    ],
    ids=range(19),
)
def test_what_never_passes_silently(tmp_path, content, words):
    assert words in str(refusal("test y ~ g data=f", f=saved(tmp_path, content)))


def test_options_settle_what_is_ambiguous(tmp_path):
    path = saved(tmp_path, 'y,g\n"1,234",AA\n567,Aa\n801,Total\n')
    assert evaluate('read(f, decimal=".", rows=2)$y', f=path).tolist() == [1234, 567]
    assert evaluate('read(f, decimal=",", rows=2)$y', f=path).tolist() == [1.234, 567]
    assert evaluate("as.character(read(f, rows=3)$g)", f=path).tolist() == ["AA", "Aa", "Total"]
    russian = saved(tmp_path, "y,группа\n1,а\n".encode("cp1251"))
    assert evaluate('read(f, encoding="windows-1251")$группа', f=russian) == "а"


def test_a_case_that_equals_the_mean_is_still_a_case(tmp_path):
    assert evaluate("nrow(read(f))", f=saved(tmp_path, "id,y\na,1\nb,5\nc,2\nd,4\ne,3\n")) == 5


def test_codes_for_missing_and_rows_around_the_header(tmp_path):
    path = saved(tmp_path, "y,g\nms,\n1.5,a\n-99.0,b\nn.d.,a\n")
    np.testing.assert_equal(evaluate('read(f, skip_below=1, na=c(-99, "n.d."))$y', f=path), [1.5, np.nan, np.nan])
    assert evaluate("read(f, skip=2, header=FALSE)$V2", f=path).tolist() == list("aba")


def test_row_names_are_neither_counts_nor_predictors(tmp_path):
    table = saved(tmp_path, ",2019,2020\n1,10,30\n2,11,29\n")
    close(evaluate("test table=read(f)", f=table).log_bf10, evaluate("test table=[[10, 30], [11, 29]]").log_bf10)
    rows = saved(tmp_path, '"","y","x"\n"1",1,3\n"2",2,1\n"3",4,4\n"4",7,9\n')
    assert (
        evaluate("compare y ~ . data=f", f=rows).log_inclusion == evaluate("compare y ~ x data=f", f=rows).log_inclusion
    )


def test_a_flaw_in_one_column_leaves_the_others_usable(tmp_path):
    path = saved(tmp_path, "y,age\n1,20\n2,twenty\n4,30\n")
    assert evaluate("test y ~ 1 data=f", f=path).n == 3
    assert "age: unusable" in str(evaluate("read(f)", f=path))


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Remarks on the study"])
    sheet = book.create_sheet("Data")
    for row in (["Wave 1"], [], [None, "y", "g"], *([None, y, g] for y, g in zip(Y, G, strict=True))):
        sheet.append(row)
    book.save(path := tmp_path / "d.xlsx")
    for script in ("read(f)", "read(f, sheet=2)", 'read(f, sheet="Data")'):
        assert evaluate(script, f=path).y.tolist() == Y
    assert "Did you mean Data?" in str(refusal('read(f, sheet="data")', f=path))
    book.copy_worksheet(sheet)
    book.save(path)
    assert "several sheets" in str(refusal("read(f)", f=path))
    assert "as a workbook" in str(refusal("read(f)", f=saved(tmp_path, CLEAN, "text.xlsx")))


def test_a_merged_label_covers_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["g", "y"], ["a", 1], [None, 2], ["b", 4], [None, 7]):
        book.active.append(row)
    for cells in ("A2:A3", "A4:A5"):
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "d.xlsx")
    assert evaluate("read(f)", f=path).g.tolist() == list("aabb")


def test_open_document_workbooks(tmp_path):
    pd.DataFrame({"y": Y, "g": G}).to_excel(tmp_path / "d.ods", index=False)
    assert evaluate("read(f)", f=tmp_path / "d.ods").to_dict() == {"y": Y, "g": G}


def test_wide_data_become_long():
    wide = pd.DataFrame({"id": ["p", "q"], "a1": [1, 5], "a2": [2, 6], "b1": [3, 7], "b2": [4, 8]})
    long = evaluate('longer(w, value="y", drug=c("a", "b"), day=1:2)', w=wide)
    close(long.y, range(1, 9))
    assert ["".join(row) for row in zip(long.id, long.drug, long.day, strict=True)][2:5] == ["pb1", "pb2", "qa1"]
    assert "4 columns" in str(refusal("longer(w, day=1:3)", w=wide))


@pytest.mark.parametrize("content", [*SAME.values(), (CLEAN + "NA,\n,,\n").replace(",,", ",").encode()], ids=range(18))
def test_the_reader_of_large_files_agrees(tmp_path, content, monkeypatch):
    path = saved(tmp_path, content)
    expected = evaluate("read(f)", f=path)
    monkeypatch.setattr("bayesdsl.tables.delimited._LARGE", 0)
    table = evaluate("read(f)", f=path)
    assert table.to_dict() == expected.to_dict() and str(table) == str(expected)


def test_a_large_file_is_read_by_arrow(tmp_path, monkeypatch):
    monkeypatch.setattr("bayesdsl.tables.layout._transposed", None)
    path = saved(tmp_path, "id,y,g\n" + "01,1.25,a\n1,NA,b\n" * 40_000 + "id,y,g\n" + "01,2.5,a\n" * 40_000)
    assert evaluate("d <- read(f); c(nrow(d), sum(d$y, na.rm=TRUE), sum(d$id == '01'))", f=path).tolist() == [
        120_000,
        150_000,
        80_000,
    ]


@pytest.mark.parametrize(
    ("content", "first"),
    [("10.7,a\n11.3,b\n9.5,a\n", 10.7), ("p01,3\np02,4\np03,2\n", "p01"), ("yes\nno\nyes\n", "yes")],
)
def test_a_file_with_no_header_keeps_its_first_row(tmp_path, content, first):
    assert evaluate("read(f)$V1[1]", f=saved(tmp_path, content)) == first


def test_exports_pasted_together(tmp_path):
    assert evaluate("read(f)$y", f=saved(tmp_path, "y\n1\n2\n\ny\n4\n8\n")).tolist() == [1, 2, 4, 8]
    assert evaluate("read(f)$a", f=saved(tmp_path, "a,b\nx,u\na,b\ny,v\n")).tolist() == ["x", "y"]
    assert "another order" in str(refusal("read(f)", f=saved(tmp_path, "y,x\n1,5\n2,6\nx,y\n7,3\n")))


def test_dashes_are_zero_only_in_the_accounting_format(tmp_path):
    assert evaluate("read(f)$y", f=saved(tmp_path, "y,g\n 12.50 ,a\n -   ,b\n$-,b\n")).tolist() == [12.5, 0, 0]
    path = saved(tmp_path, "y,g\n$12.50,a\n-,b\n$3.00,b\n")
    assert "zero or missing" in str(refusal("read(f)$y", f=path))
    assert evaluate('read(f, keep="-")$y', f=path).tolist() == [12.5, 0, 3]
    assert evaluate('is.na(read(f, na="-")$y)', f=path).tolist() == [False, True, False]


def test_dropped_rows_name_their_spellings(tmp_path):
    path = saved(tmp_path, "y,g\n1,EU\n2,NA\n4,US\n3,EU\n9,US\n")
    assert 'In g, "NA" counted as missing' in str(evaluate("test y ~ g data=f", f=path))


def test_ticked_boxes_are_not_decimals(tmp_path):
    path = saved(tmp_path, 'y,g\n1,"1,2"\n2,3\n4,"2,4"\n')
    assert "list of answers" in str(refusal("read(f)$g", f=path))
    assert evaluate("read(f)$g", f=saved(tmp_path, "y;g\n1;1,5\n2;3\n4;2,5\n")).tolist() == [1.5, 3, 2.5]


def test_a_typed_answer_may_span_lines_but_not_swallow_rows(tmp_path):
    assert evaluate("nrow(read(f))", f=saved(tmp_path, 'y,g,note\n1,a,"fine,\nthanks, really"\n2,b,no\n')) == 2
    assert "stray quote on line 2" in str(
        refusal("read(f)", f=saved(tmp_path, 'y,g,note\n1,a,"tall\n2,b,6 ft 2"\n3,a,\n'))
    )


def test_what_a_workbook_hides(tmp_path):
    book = openpyxl.Workbook()
    for row in (["y", "twice"], [1, "=A2*2"], [2, "=A3*2"], [4, "=A4*2"]):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(path := tmp_path / "d.xlsx")
    assert "1 hidden or filtered row" in str(evaluate("test y ~ 1 data=f", f=path))
    assert "never calculated" in str(refusal("test twice ~ 1 data=f", f=path))
    book.active.cell(99_000, 1000, "x")
    book.save(path)
    assert "ALL99000" in str(refusal("read(f)", f=path))
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        pd.DataFrame({"y": [1, 2, 4], "twice": ["=A2*2", 4, 8]}).to_excel(writer, index=False)
    assert "never calculated" in str(refusal("test twice ~ 1 data=f", f=path))


def test_labelled_codes_are_levels_and_still_numbers(tmp_path):
    d = pd.DataFrame({"g": [2.0, 1, 2, 1, 2, 1], "rating": [1.0, 3, 2, 3, 9, 2]})
    labels = {"g": {1: "treated", 2: "control"}, "rating": {1: "low", 2: "middle", 3: "high", 9: "refused"}}
    pyreadstat.write_sav(
        d, str(path := tmp_path / "d.sav"), variable_value_labels=labels, missing_ranges={"rating": [9]}
    )
    expected = evaluate("test y ~ g delta>0", y=[1, 3, 2, 3, 2], g=list("babaa")).log_bf10
    close(evaluate("test rating ~ g treated > control data=f", f=path).log_bf10, expected)
    assert "low, middle and high" in str(evaluate("test ~ rating data=f", f=path))
    assert evaluate('sum(read(f)$g == "control")', f=path) == 3


def test_files_of_r(tmp_path):
    d = pd.DataFrame({"y": Y, "g": pd.Categorical(G, ["None", "Ärzte"])})
    rdata.write_rds(tmp_path / "d.rds", d)
    rdata.write_rda(tmp_path / "d.RData", {"first": d, "second": d.iloc[:2]})
    assert evaluate("read(f)", f=tmp_path / "d.rds").to_dict() == {"y": Y, "g": G}
    assert evaluate('nrow(read(f, sheet="second"))', f=tmp_path / "d.RData") == 2
    assert "first and second" in str(refusal("read(f)", f=tmp_path / "d.RData"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [("d.csv", b"%PDF-1.4\0", "PDF"), ("d.sav", b"y\n1\n", "as a .sav file"), ("d.rds", b"y\n1\n", "as a .rds file")],
)
def test_other_files_are_named_for_what_they_are(tmp_path, name, content, words):
    assert words in str(refusal("read(f)", f=saved(tmp_path, content, name)))


def test_no_output_replaces_an_input(tmp_path):
    path = saved(tmp_path, CLEAN, "d.svg")
    assert "will not be replaced" in str(refusal("test m y ~ 1 data=f; plot m file=f", f=path))
    assert path.read_text("utf-8") == CLEAN
    path.chmod(0o640)
    evaluate("test m k=1 n=3; plot m file=f", f=path)
    assert path.stat().st_mode & 0o777 == 0o640 and "<svg" in path.read_text("utf-8")
