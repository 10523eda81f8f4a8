if (!window.plainfitReady) {
  window.plainfitReady = true;

  // After a long outage Streamlit waits up to a minute between attempts. A reload is quicker, and
  // the address holds the person's place and choices.
  let missedChances = 0;
  setInterval(async () => {
    const offline = !document.querySelector('.stApp[data-test-connection-state="CONNECTED"]');
    document.body.classList.toggle("plain-offline", offline);
    const isBack = offline && await fetch("_stcore/health").then((reply) => reply.ok, () => false);
    missedChances = isBack ? missedChances + 1 : 0;
    if (missedChances > 4) location.reload();
  }, 1500);

  // A server that has restarted does not hear a click on what it has not drawn. So on its return
  // it is asked to draw the page, and a click meanwhile waits until its button has been drawn.
  const drawing = () => document.querySelector("[data-drawing]")?.dataset.drawing;
  const app = (state) => document.querySelector(`.stApp[data-test-${state}]`);
  let behind = null;
  const isDrawn = (element) => drawing() !== behind.drawing && !element.closest('[data-stale="true"]');
  const catchUp = () => {
    if (!app('connection-state="CONNECTED"')) {
      behind = { ...behind, drawing: drawing(), asked: false };
      return;
    }
    if (!behind) return;
    const redraw = document.querySelector(".st-key-redraw button:enabled");
    if (redraw && !behind.asked) {
      behind.asked = true;
      redraw.click();
    }
    const { held } = behind;
    if (held && isDrawn(held)) {
      behind.held = null;
      held.click();
    }
    if (isDrawn(document.body) && app('script-state="notRunning"') && !behind.held) behind = null;
  };
  window.addEventListener("click", (event) => {
    // The ballot looks after its own votes.
    const button = event.target.closest?.('[data-testid^="stBaseButton"]');
    if (!behind || !button || button.closest(".st-key-redraw") || isDrawn(button)) return;
    behind.held = button;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
  new MutationObserver(catchUp).observe(document.body, {
    attributeFilter: ["data-test-connection-state", "data-test-script-state", "data-stale", "disabled"],
    childList: true,
    subtree: true,
  });

  // A choice changes the address, but is no place for the Back button to lead to.
  const place = (address) => {
    const { searchParams } = new URL(address, location);
    searchParams.delete("chosen");
    return String(searchParams);
  };
  history.pushState = (state, title, address) => {
    const how = place(address) === place(location) ? "replaceState" : "pushState";
    History.prototype[how].call(history, state, title, address);
  };

  // A participant's next page opens at its top, however far down its button was.
  let title = null;
  new MutationObserver(() => {
    const now = document.querySelector('.st-key-prose .plain-heading:not([data-stale="true"] *)');
    if (!now || now.textContent === title) return;
    title = now.textContent;
    document.querySelector('[data-testid="stMain"]').scrollTo(0, 0);
  }).observe(document.body, { childList: true, subtree: true });

  // Streamlit closes an open list at any scroll event. The browser also sends one when something
  // above changes its height, and a frame after the scroll that brought the box into view.
  window.addEventListener("scroll", (event) => {
    const box = event.target.querySelector('[role="combobox"][aria-expanded="true"]');
    const place = box?.getBoundingClientRect();
    if (place?.bottom > 0 && place.top < innerHeight) event.stopImmediatePropagation();
  }, { capture: true });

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
  new MutationObserver(() => requestAnimationFrame(revealPicked))
    .observe(document.body, { childList: true, subtree: true });
}
