// The personal links that open links have given out in this browser, masked, the newest first.

const KEY = "plainfit-joined", MOST = 50;

export default function ({ data, parentElement, setStateValue }) {
  let all = [];
  try {
    all = JSON.parse(localStorage.getItem(KEY)) ?? [];
    if (data.add && !all.some((each) => each.code === data.add.code)) all.unshift(data.add);
    all = all.filter((each) => !data.drop?.includes(each.code)).slice(0, MOST);
    if (!data.ask) localStorage.setItem(KEY, JSON.stringify(all));
  } catch {
    // A browser that keeps nothing knows of nobody.
  }
  if (data.ask && !parentElement.hasTold) {
    parentElement.hasTold = true;
    setStateValue("known", all.filter((each) => each.link === data.ask));
  }
}
