"""The LaTeX of awkward formulas, through the KaTeX that the page typesets with."""

from importlib.resources import files

from tests.exports.conftest import formulas, table  # noqa: F401

_FAULTS = """async ([script, sources]) => {
    const typeset = (await import(script)).default({trust: false});
    return sources.map((value) => {
        const faults = [];
        const maths = {type: "element", tagName: "span", children: [{type: "text", value}],
                       properties: {className: ["math-display"]}};
        typeset({type: "root", children: [maths]}, {message: (_, why) => faults.push(why.cause)});
        return faults.join();
    });
}"""


def test_katex_accepts_every_formula(page, stack, formulas):  # noqa: F811
    scripts = (files("streamlit") / "static/static/js").iterdir()
    [script] = [path.name for path in scripts if path.name.startswith("rehype-katex.")]
    page.goto(f"{stack.link}&page=start")
    sources = [formula.to_latex() for formula in formulas]
    broken, *faults = page.evaluate(_FAULTS, [f"/static/js/{script}", [r"\frac{", *sources]])
    assert "KaTeX parse error" in broken
    assert {source: fault for source, fault in zip(sources, faults, strict=True) if fault} == {}
