"""Long formulas in lines and named parts. tests/ui/test_typesetting.py measures the widths."""

from plainfit import Formula
from plainfit.formula.layout import lay_out
from plainfit.formula.tree import Variable, map_leaves

SUM = " + ".join(f"{k}*water**{k}" for k in range(2, 9))


def laid_out(text, *width):
    return lay_out(Formula.parse(text).tree, *width)


def test_the_named_parts_make_up_the_formula(formulas):
    for formula in formulas:
        parts = {part.name: part.tree for part in lay_out(formula.tree, 10)}

        def whole(leaf, parts=parts):
            named = isinstance(leaf, Variable) and leaf.name in parts
            return map_leaves(parts[leaf.name], whole) if named else leaf

        assert map_leaves(parts[""], whole) == formula.tree


def test_what_fits_is_left_alone():
    for text, width in (("2*x + log(a/b)", 18), (f"1/({SUM})", 100)):
        [part] = laid_out(text, width)
        assert part.to_latex() == Formula.parse(text).to_latex()


def test_a_sum_breaks_before_its_signs_and_not_inside_a_term():
    [part] = laid_out("12.5*log(water + 3) - 0.25*(dose + shelf) + 7*height")
    assert part.pieces == (
        r"12.5 \cdot \log(\text{water} + 3)",
        r"{} - 0.25 \cdot (\text{dose} + \text{shelf})",
        r"{} + 7 \cdot \text{height}",
    )


def test_a_part_is_named_once_and_never_like_a_column():
    whole, part = laid_out(f"A/({SUM}) + sqrt({SUM})")
    assert (str(Formula(whole.tree)), part.name) == ("A/B + sqrt(B)", "B")
    assert str(Formula(part.tree)) == SUM


def test_a_name_longer_than_a_line_breaks_between_words():
    name = "the mean of the daily highest temperatures in the month before sowing"
    [part] = laid_out(f"`{name}`")
    lines = [piece.removeprefix(r"\text{").removesuffix("}") for piece in part.pieces]
    assert "".join(lines) == name
    assert len(lines) > 1
    assert all(line.endswith(" ") for line in lines[:-1])
