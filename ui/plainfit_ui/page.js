if (!window.plainfitReady) {
  window.plainfitReady = true;

  // A held key repeats, and Streamlit would take every repeat for a vote.
  window.addEventListener("keydown", (event) => {
    if (event.repeat && document.querySelector('[class*="st-key-vote-"]')) {
      event.stopImmediatePropagation();
    }
  }, true);

  // The picked formula is shown at the top of the page.
  window.addEventListener("click", (event) => {
    if (event.target.closest('[class*="st-key-pick-"] button')) {
      document.querySelector('[data-testid="stMain"]').scrollTo({ top: 0, behavior: "smooth" });
    }
  }, true);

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
    requestAnimationFrame(() => { due = false; fit(); });
  };
  new MutationObserver(fitSoon).observe(document.body, { childList: true, subtree: true });
  window.addEventListener("resize", fitSoon);
  document.fonts.addEventListener("loadingdone", fitSoon);
}
