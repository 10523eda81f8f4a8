if (!window.plainfitReady) {
  window.plainfitReady = true;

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

  // One wide fraction or root has nowhere to wrap, so it is made smaller instead.
  const fit = () => {
    for (const display of document.querySelectorAll(".katex-display")) {
      const formula = display.firstElementChild;
      formula.style.zoom = "";
      const parts = [...formula.querySelectorAll(".katex-html > span")];
      const widest = Math.max(0, ...parts.map((part) => part.getBoundingClientRect().width));
      const room = display.closest('[data-testid="stElementContainer"]').clientWidth;
      if (room && widest > room) formula.style.zoom = (0.97 * room) / widest;
    }
  };
  let due = false;
  const fitSoon = () => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => { due = false; fit(); revealPicked(); });
  };
  new MutationObserver(fitSoon).observe(document.body, { childList: true, subtree: true });
  window.addEventListener("resize", fitSoon);
  document.fonts.addEventListener("loadingdone", fitSoon);
}
