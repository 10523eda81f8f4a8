"""The LaTeX of awkward formulas, through the KaTeX that the page typesets with."""

from importlib.resources import files

from playwright.sync_api import expect

from plainfit import Formula
from tests.exports.conftest import formulas, table  # noqa: F401
from tests.ui.browsing import PHONE, faults, settle, typeset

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
# Typesets each in a copy of the first formula's place.
_SHOW = """async ([script, sources]) => {
    const katex = Object.values(await import(script)).find((each) => each?.renderToString);
    const place = document.querySelector(".st-key-card-first .stElementContainer");
    for (const source of sources) {
        const copy = place.cloneNode(true);
        copy.querySelector(".katex-display").outerHTML = katex.renderToString(
            source, {displayMode: true, strict: false}
        );
        place.before(copy);
    }
}"""
LONG = [
    "105.5 - 7.8*max(log((chord + 0.044)*max(frequency, 360)*(thickness + 0.002)/velocity),"
    " 4.5 - log(frequency*exp(24*min(chord, thickness))))",
    "1/(2*water**2 + 3*water**3 + 4*water**4 + 5*water**5 + 6*water**6) + 2**(x/3)",
    "sqrt(a/(b/(c/(d + 1.234e-9))) + abs(MMMMMWWWWW*WWWWWMMMMM - 0.12345678901234568))",
    "3*`the mean of the daily highest temperatures in the month before sowing`**2",
    "`播種前の月の日最高気温の平均値と降水量の合計値`/`Средняя температура воздуха за месяц`",
]


def script(name):
    scripts = (files("streamlit") / "static/static/js").iterdir()
    [found] = [path.name for path in scripts if path.name.startswith(f"{name}.")]
    return f"/static/js/{found}"


def test_no_formula_is_cut_off_or_small(device, stack, person, formulas):  # noqa: F811
    page = device(viewport=PHONE)
    page.goto(f"{stack.link}&page=questions&run={person.start(person.cheap_plan())}")
    expect(page.locator(".st-key-card-first .katex").first).to_be_visible()
    settle(page)
    sources = [part for each in (*map(Formula.parse, LONG), *formulas) for part in typeset(each)]
    page.evaluate(_SHOW, [script("katex"), sources])
    assert page.locator(".st-key-card-first .katex").count() > len(sources)
    for width in (360, 641, 1300):
        page.set_viewport_size({"width": width, "height": 800})
        assert faults(page) == []


def test_katex_accepts_every_formula(page, stack, formulas):  # noqa: F811
    page.goto(f"{stack.link}&page=start")
    settle(page)
    sources = [source for each in formulas for source in (each.to_latex(), *typeset(each))]
    broken, *found = page.evaluate(_FAULTS, [script("rehype-katex"), [r"\frac{", *sources]])
    assert "KaTeX parse error" in broken
    assert {source: fault for source, fault in zip(sources, found, strict=True) if fault} == {}
