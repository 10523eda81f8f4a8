import io
import os
from pathlib import Path

import pytest

from plainfit import Formula, Taste

FIT = "fit flats.csv -t price --max-candidates 3000"


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def taste(plainfit, monkeypatch):
    taste = Taste(["area"])
    taste.save("untold.json")
    for number in range(2, 10):
        taste.tell(f"{number}*area", "log(area)", "first")
    taste.save("me.json")
    Path("cut.json").write_text(taste.to_json()[:-40])
    Path("later.json").write_text(taste.to_json().replace('"version": ', '"version": 9'))
    Formula.parse("2*area").save("f.json")
    for folder in ("empty", "old/trials", "old/experiment-2"):
        os.makedirs(folder)
    os.symlink("me.json", "soft.json")
    os.link("me.json", "hard.json")
    os.link("f.json", "formula.csv")
    for name in ("hard.csv", "table.json", "old/experiment-2/runs.csv"):
        os.link("flats.csv", name)
    monkeypatch.setenv("HOME", os.getcwd())
    return taste


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{FIT} --ask --save-taste me.json", "would be lost"),
        (f"{FIT} --ask --save-taste soft.json", "would be lost"),
        (f"{FIT} --ask --save-taste cut.json", "would be lost"),
        (f"{FIT} --ask --save-taste later.json", "would be lost"),
        (f"{FIT} --ask --taste untold.json --save-taste me.json", "would be lost"),
        (f"{FIT} --save me.json", "would be lost"),
        ("explain flats.csv --target price --save me.json", "would be lost"),
        (f"{FIT} --taste untold.json --save untold.json", "already uses"),
        (f"{FIT} --taste me.json --save empty/../soft.json", "already uses"),
        (f"{FIT} --taste me.json --save hard.json", "already uses"),
        (f"{FIT} --ask --save-taste hard.csv", "already uses"),
        (f"{FIT} --ask --save-taste new.json --save ./new.json", "already uses"),
        (f"{FIT} --ask --save-taste new --save-front new", "already uses"),
        (f"{FIT} --ask --save-taste empty/formula_1.json --save-front empty", "already uses"),
        ("predict f.json flats.csv -o hard.csv", "already uses"),
        ("predict f.json flats.csv -o formula.csv", "already uses"),
        ("predict f.json ~/flats.csv -o flats.csv", "already uses"),
        ("explain flats.csv --target price --save table.json", "already uses"),
        ("simulate flats.csv -e 2 -o old", "already uses"),
    ],
)
def test_a_command_that_would_lose_a_file_is_refused_at_once(plainfit, taste, command, cause):
    before = snapshot()
    done = plainfit(*command.split(), typed="1\n")
    assert (done.code, done.out) == (1, "")
    assert cause in done.err and "Question" not in done.err
    assert snapshot() == before


@pytest.mark.parametrize("name", ["me.json", "soft.json"])
def test_a_taste_is_added_to_in_its_own_file(plainfit, taste, name):
    before = snapshot()
    command = f"{FIT} --taste me.json --ask --save-taste {name} --save f.json"
    assert plainfit(*command.split(), typed="u\nu\n2\nq\n").code == 0
    answers = Taste.load("me.json").answers
    assert (answers[:8], len(answers)) == (taste.answers, 9)
    assert Path("soft.json").is_symlink() and snapshot().keys() == before.keys()


def test_answers_given_meanwhile_in_another_terminal_are_kept_too(plainfit, taste):
    class Slow(io.StringIO):
        def readline(self):
            taste.tell("area", "area + 1", "tie")
            taste.save("me.json")
            return "2\n"

    command = f"{FIT} --taste me.json --ask --questions 1 --save-taste me.json"
    done = plainfit(*command.split(), typed=Slow())
    [mine] = Path().glob("me-*.json")
    assert mine.name in done.err
    assert Taste.load("me.json").answers == taste.answers
    assert Taste.load(mine).answers[-1].choice == "second"
