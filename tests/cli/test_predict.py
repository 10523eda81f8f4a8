import io
from pathlib import Path

import pandas as pd

from plainfit import Formula
from plainfit.formula import Column


def save(text, **columns):
    Formula(Formula.parse(text).tree, columns).save("f.json")


def test_predictions_follow_the_rows_and_warnings_go_to_stderr(plainfit):
    save("8/a + (zone == '01')", a=Column(2.0, 0.0, 5.0), zone=Column(levels=("01", "x")))
    Path("new.csv").write_text("id;zone;a\n007;01;0,5\n8;x;NA\n9;01;0\nten;01;8\n")
    code, out, err = plainfit("predict", "f.json", "new.csv")
    assert code == 0
    assert out == "id,zone,a,prediction\n007,01,0.5,17.0\n8,x,,4.0\n9,01,0.0,\nten,01,8.0,2.0\n"
    assert "outside the training range of 'a'" in err and "undefined" in err


def test_text_stays_text_in_the_written_file(plainfit):
    save("a")
    Path("new.csv").write_text("a,=note,prediction\n-1,=1+1,-5\n2,@x,+cmd\n")
    assert plainfit("predict", "f.json", "new.csv", "-o", "out.csv") == (0, "", "")
    written = "a,'=note,prediction,prediction_\n-1,'=1+1,-5,-1.0\n2,'@x,'+cmd,2.0\n"
    assert Path("out.csv").read_text() == written


def test_a_fitted_formula_predicts_its_table(plainfit):
    plainfit("fit", "flats.csv", "-t", "price", "--max-candidates", "30000", "--save", "f.json")
    table = pd.read_csv(io.StringIO(plainfit("predict", "f.json", "flats.csv").out))
    assert (table["prediction"] - table["price"]).abs().mean() < 6


def test_names_cannot_drive_the_terminal(plainfit):
    Path("odd.csv").write_text("\x1b[2Ja,y\n" + "".join(f"{n},{2 * n}\n" for n in range(9)))
    done = plainfit("fit", "odd.csv", "-t", "y", "--max-candidates", "1000")
    assert "\\x1b[2Ja" in done.out and "\x1b" not in done.out
