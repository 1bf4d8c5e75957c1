// Scrolls as a reader would, to bring in what a page loads late, and keeps the rows that a virtual list takes away.
(watch, serialize) => {
  const MOST_STEPS = 300;
  const MOST_GROWTHS = 20;
  const SLICE = 500;

  const lists = new Map();
  const finished = new Set();
  const touched = new Map();
  let scroller = null;
  let steps = 0;
  let growths = 0;
  let height = 0;
  let changed = false;
  let cut = false;

  const page = () => document.scrollingElement ?? document.documentElement;
  const overflows = (element) => element.scrollHeight > element.clientHeight + 40;
  const nextScroller = () => {
    const lazy = watch.observes || watch.scrolls || window.onscroll || document.querySelector("iframe[loading=lazy]");
    for (const root of watch.roots) {
      for (const element of root.querySelectorAll("div, main, section, ul, ol, tbody, article, body")) {
        if (finished.has(element) || !(lazy || element.onscroll) || element.clientHeight < 100) continue;
        if (!overflows(element) || element.closest("nav, aside, pre")) continue;
        if (/auto|scroll/.test(getComputedStyle(element).overflowY)) return element;
      }
    }
    return lazy && page() && !finished.has(page()) && overflows(page()) ? page() : null;
  };

  const top = (element) => element.getBoundingClientRect().top;
  const isList = (element) =>
    element.children.length > 2 && top(element.firstElementChild) !== top(element.lastElementChild);
  const noteLosses = (records) => {
    changed = true;
    for (const { type, target, removedNodes } of records) {
      if (type === "childList" && !removedNodes.length) continue;
      const rows = [...removedNodes].filter((node) => node instanceof Element);
      let [list, row] = target instanceof Element ? [target, null] : [target.parentElement, null];
      while (list && list !== scroller && !isList(list)) [list, row] = [list.parentElement, list];
      if (!list || list === document.body || list === page()) continue;
      const lost = touched.get(list) ?? new Set();
      for (const each of row ? [row] : rows) if (each.textContent.trim()) lost.add(each);
      touched.set(list, lost);
    }
  };
  const harvest = () => {
    for (const [list, rows] of lists) {
      const repeats = new Map();
      for (const row of [...list.children].sort((one, other) => top(one) - top(other))) {
        const text = row.textContent.trim();
        repeats.set(text, (repeats.get(text) ?? 0) + 1);
        const key = `${row.getAttribute("aria-rowindex") ?? row.dataset?.index ?? repeats.get(text)} ${text}`;
        if (text && !rows.has(key)) rows.set(key, serialize({ only: row, framed: window !== window.top }).html);
      }
    }
  };
  // A list shows itself to be virtual only by losing rows, so it is then read again from its start.
  const foundList = () => {
    const found = [...touched].filter(([list, lost]) => lost.size > 1 && !lists.has(list) && list.isConnected);
    for (const [list] of found) lists.set(list, new Map());
    touched.clear();
    return found.length > 0;
  };
  const moveTo = async (position) => {
    scroller.scrollTo({ top: position, behavior: "instant" });
    await watch.frame();
  };

  return {
    hasMore: () => Boolean(scroller ?? nextScroller()),
    // "moved" asks the caller to let the page rest and call again.
    async step() {
      const end = performance.now() + SLICE;
      for (changed = false; !changed && performance.now() < end; steps++) {
        if (!scroller) {
          if (!(scroller = nextScroller())) return cut ? "cut" : "done";
          [height, watch.onMutations] = [scroller.scrollHeight, noteLosses];
        }
        if (foundList()) {
          await moveTo(0);
          return "moved";
        }
        harvest();
        if (scroller.scrollHeight > height + 40) growths++;
        height = scroller.scrollHeight;
        const from = scroller.scrollTop;
        const bounded = steps >= MOST_STEPS || growths > MOST_GROWTHS;
        if (!bounded) await moveTo(from + Math.min(scroller.clientHeight, innerHeight) * 0.95);
        if (scroller.scrollTop <= from && !changed) {
          cut ||= bounded;
          finished.add(scroller);
          scroller = null;
        } else if (scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 2) {
          return "moved";
        }
      }
      return "moved";
    },
    rewind() {
      for (const each of [...finished, scroller]) each?.scrollTo({ top: 0, behavior: "instant" });
    },
    rows() {
      harvest();
      const virtual = [...lists].filter(([list, rows]) => rows.size > list.children.length);
      return new Map(virtual.map(([list, rows]) => [list, [...rows.values()].join("")]));
    },
  };
};
