// The answer buttons and their keys. They stay in place from one pair to the next, which keeps
// the keyboard's focus, and a vote names the pair that was on the screen when it was cast.

// Nobody reads two formulas this fast: such a vote is the second half of a double press.
const FASTEST_MS = 300;
const KEYS = { arrowleft: "first", arrowright: "second", t: "tie", s: "skip", u: "undo" };

export default function ({ data, parentElement, setTriggerValue }) {
  const ballot = parentElement.querySelector(".plain-ballot");
  const button = (choice) => ballot.querySelector(`[data-choice="${choice}"]`);
  if (ballot.dataset.number !== String(data.number)) {
    ballot.dataset.number = data.number;
    ballot.shownAt = performance.now();
    ballot.querySelector(".plain-pressed")?.classList.remove("plain-pressed");
  }
  for (const each of ballot.querySelectorAll("button")) {
    each.hidden = !data.choices.includes(each.dataset.choice);
  }
  // Not `disabled`, which would drop the focus when the last answer is undone.
  button("undo").ariaDisabled = String(!data.can_undo);

  const vote = (pressed) => {
    const waited = performance.now() - ballot.shownAt;
    if (pressed.hidden || pressed.ariaDisabled === "true" || waited < FASTEST_MS) return;
    if (!ballot.querySelector(".plain-pressed")) pressed.classList.add("plain-pressed");
    const { choice } = pressed.dataset;
    setTriggerValue("vote", { number: data.number, choice, seconds: waited / 1000 });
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
  return () => ballot.listening.abort();
}
