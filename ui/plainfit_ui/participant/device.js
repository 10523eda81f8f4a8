// The personal links that open links have given out in this browser, the newest first.

const KEY = "plainfit-joined", MOST = 50;

export default function ({ data, parentElement, setStateValue }) {
  let all = [];
  try {
    all = JSON.parse(localStorage.getItem(KEY)) ?? [];
    if (data.add && !all.some((each) => each.code === data.add.code)) {
      const when = new Date().toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
      all.unshift({ ...data.add, when });
    }
    all = all.filter((each) => each.code !== data.drop).slice(0, MOST);
    if (!data.ask) localStorage.setItem(KEY, JSON.stringify(all));
  } catch {
    // A browser that keeps nothing knows of nobody.
  }
  if (data.ask && !parentElement.hasTold) {
    parentElement.hasTold = true;
    setStateValue("known", all.filter((each) => each.link === data.ask));
  }
}
