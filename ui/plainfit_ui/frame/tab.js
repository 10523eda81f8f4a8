// Gives back the choices that were too long for the address, which the tab has kept.

export default function ({ data, parentElement, setStateValue }) {
  let kept = "";
  try {
    kept = sessionStorage.getItem(data) ?? "";
  } catch {
    // A browser that keeps nothing has nothing to give back.
  }
  if (!parentElement.hasTold) setStateValue("kept", kept);
  parentElement.hasTold = true;
}
