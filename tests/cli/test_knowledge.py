import json
from pathlib import Path

QUICK = ("--max-candidates", "3000")


def test_shape_and_a_template(plainfit):
    known = (
        "--increasing",
        "area",
        "--bounds",
        "60,",
        "--template",
        "k*area + f(`[red]age`, city)",
    )
    done = plainfit("fit", "flats.csv", "-t", "price", *QUICK, *known, "--json")
    best = json.loads(done.out)["recommended"]
    assert best["formula"].startswith("max(") and best["formula"].endswith(", 60)")
    assert best["train_r2"] > 0.97
    assert "Set --bounds to" in plainfit("fit", "flats.csv", "-t", "price", "--bounds", "9").err


def test_the_units_in_a_file_are_offered_and_used(plainfit):
    rows = "".join(f"{m},{a},{m * a / 1000}\n" for m in range(1, 8) for a in (2, 3, 5, 9))
    Path("push.csv").write_text("mass,rate,force\ng,m/s2,N\n" + rows)
    fit = ("fit", "push.csv", "-t", "force", *QUICK)
    assert "add --unit header" in plainfit(*fit).err
    assert "0.001 N*s**2/(m*g)" in plainfit(*fit, "--unit", "header").out
    assert "0.001 kN*s**2/(m*g)" in plainfit(*fit, "--unit", "header", "--unit", "force=kN").out
