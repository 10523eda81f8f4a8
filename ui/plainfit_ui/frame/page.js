if (!window.plainfitReady) {
  window.plainfitReady = true;

  // After a long outage Streamlit waits up to a minute between attempts. A reload is quicker, and
  // the address holds the person's place.
  let missedChances = 0;
  setInterval(async () => {
    const offline = !document.querySelector('.stApp[data-test-connection-state="CONNECTED"]');
    document.body.classList.toggle("plain-offline", offline);
    const isBack = offline && await fetch("_stcore/health").then((reply) => reply.ok, () => false);
    missedChances = isBack ? missedChances + 1 : 0;
    if (missedChances > 4) location.reload();
  }, 1500);

  // The list of formulas scrolls. Until the person touches it, it keeps the picked one in view.
  for (const kind of ["wheel", "pointerdown", "keydown"]) {
    window.addEventListener(kind, (event) => {
      event.target.closest?.(".st-key-entries")?.setAttribute("data-touched", "");
    }, { capture: true, passive: true });
  }
  const revealPicked = () => {
    const list = document.querySelector(".st-key-entries:not([data-touched])");
    const rows = [...(list?.querySelectorAll('[class*="st-key-row-"]') ?? [])];
    const picked = rows.findIndex((row) => row.querySelector("button:disabled"));
    if (picked < 0) return;
    const top = rows[Math.max(picked - 2, 0)];
    list.scrollTop += top.getBoundingClientRect().top - list.getBoundingClientRect().top;
  };

  // KaTeX cuts a formula into parts after each operator, and a line may end after any of them.
  // Gathered into the terms of a sum, they let a line end between terms where it can.
  const termsOf = (parts) => {
    const terms = [];
    let depth = 0, ended = true;
    for (const part of parts) {
      if (ended) terms.push({ first: part, width: 0 });
      terms.at(-1).width += part.getBoundingClientRect().width;
      const count = (kind) => part.querySelectorAll(`:scope > .${kind}`).length;
      depth += count("mopen") - count("mclose");
      ended = depth === 0 && /[+\u2212]$/.test(part.textContent);
    }
    return terms;
  };

  // Everything is measured before anything is changed, so the page is laid out once.
  const fit = () => {
    const displays = [...document.querySelectorAll(".katex-display")];
    for (const old of document.querySelectorAll(".katex-html > br")) old.remove();
    for (const display of displays) display.firstElementChild.style.zoom = "";
    const measured = displays.map((display) => {
      const parts = [...display.querySelectorAll(".katex-html > span")];
      const widest = Math.max(0, ...parts.map((part) => part.getBoundingClientRect().width));
      const room = display.closest('[data-testid="stElementContainer"]').clientWidth;
      return { formula: display.firstElementChild, terms: termsOf(parts), widest, room };
    });
    for (const { formula, terms, widest, room } of measured.filter((each) => each.room)) {
      // Slightly smaller type reads better than a break inside a term. One wide fraction or root
      // has nowhere to wrap, so it is made as small as it must be.
      const zoomFor = (width) => (width > room ? (0.97 * room) / width : 1);
      const unbroken = zoomFor(Math.max(...terms.map((term) => term.width)));
      const zoom = unbroken > 0.85 ? unbroken : zoomFor(widest);
      if (zoom < 1) formula.style.zoom = zoom;
      let line = 0;
      for (const { first, width } of terms) {
        if (line && (line + width) * zoom > room - 1) {
          first.before(document.createElement("br"));
          line = 0;
        }
        line += width;
      }
    }
  };
  let due = false;
  const fitSoon = () => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => {
      due = false;
      fit();
      revealPicked();
      changes.takeRecords();
    });
  };
  const changes = new MutationObserver(fitSoon);
  changes.observe(document.body, { characterData: true, childList: true, subtree: true });
  window.addEventListener("resize", fitSoon);
  document.fonts.addEventListener("loadingdone", fitSoon);
}
