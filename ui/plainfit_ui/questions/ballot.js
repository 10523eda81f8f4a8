// The answer buttons and their keys. They stay in place from one pair to the next, which keeps
// the keyboard's focus, and a vote names the pair that was on the screen when it was cast.

// Nobody reads two formulas this fast: such a vote is the second half of a double press.
const FASTEST_MS = 300;
const MOVE_MS = 2000;
const KEYS = { arrowleft: "first", arrowright: "second", t: "tie", s: "skip", u: "undo" };

export default function ({ data, parentElement, setTriggerValue }) {
  const ballot = parentElement.querySelector(".plain-ballot");
  const button = (choice) => ballot.querySelector(`[data-choice="${choice}"]`);
  const send = (vote) => {
    sessionStorage.setItem(data.series, JSON.stringify({ vote, drawing: data.drawing }));
    setTriggerValue("vote", vote);
  };
  if (ballot.dataset.number !== String(data.number)) {
    ballot.dataset.number = data.number;
    // Streamlit builds the ballot anew if it moves, as after a banner. The pair is no newer for it.
    const last = window.plainfitShown, pair = `${data.series} ${data.number}`;
    const moved = last?.pair === pair && !(performance.now() - last.until > MOVE_MS);
    ballot.shownAt = moved ? last.at : performance.now();
    ballot.shown = window.plainfitShown = { pair, at: ballot.shownAt };
    ballot.querySelector(".plain-pressed")?.classList.remove("plain-pressed");
    // A pair that opened where the last was answered would favour the side that is in view.
    const both = ballot.closest(".st-key-pair");
    if (!moved && both.getBoundingClientRect().top < 0) both.scrollIntoView();
    // On a short screen, a card of many bands would be cut off under the heading.
    if (!moved) both.querySelector(".st-key-card-first")?.scrollIntoView({ block: "nearest" });
  }
  for (const each of ballot.querySelectorAll("button")) {
    each.hidden = !data.choices.includes(each.dataset.choice);
  }
  // Not `disabled`, which would drop the focus when the last answer is undone.
  button("undo").ariaDisabled = String(!data.can_undo);

  // A vote is kept until the page moves on. If its pair is drawn again, the server never heard it.
  const cast = JSON.parse(sessionStorage.getItem(data.series));
  if (cast?.vote.number !== data.number || data.heard) sessionStorage.removeItem(data.series);
  else if (cast.drawing !== data.drawing) send(cast.vote);

  const vote = (pressed) => {
    const waited = performance.now() - ballot.shownAt;
    if (pressed.hidden || pressed.ariaDisabled === "true" || waited < FASTEST_MS) return;
    if (!ballot.querySelector(".plain-pressed")) pressed.classList.add("plain-pressed");
    const { choice } = pressed.dataset;
    const kept = JSON.parse(sessionStorage.getItem(data.series))?.vote;
    send(kept ?? { number: data.number, choice, seconds: waited / 1000, width: innerWidth });
  };

  // Streamlit calls this function for each pair, but cleans up only after the last.
  ballot.listening?.abort();
  ballot.listening = new AbortController();
  const options = { signal: ballot.listening.signal };
  ballot.addEventListener("click", (event) => {
    const pressed = event.target.closest("button");
    if (pressed && event.detail < 2) vote(pressed);
  }, options);
  window.addEventListener("keydown", (event) => {
    // A held Enter would click the focused button again and again.
    if (event.repeat && event.key === "Enter") event.preventDefault();
    const choice = KEYS[event.key.toLowerCase()];
    const elsewhere = event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input");
    if (choice && !event.repeat && !elsewhere) vote(button(choice));
  }, options);
  return () => {
    ballot.listening.abort();
    ballot.shown.until = performance.now();
  };
}
