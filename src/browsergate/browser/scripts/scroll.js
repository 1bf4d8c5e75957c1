// Scrolls as a reader would, to bring in what a page loads late, and keeps the rows that a virtual list takes away.
(watch, grids, serialize) => {
  const MAX_STEPS = 1000;
  const MAX_GROWTHS = 20;
  const MAX_STALE_FRAMES = 40;
  const SLICE_MS = 500;
  // Of the visible height or width, so that two steps overlap even under a sticky header.
  const STRIDE = 0.85;
  const SLACK_PX = 40;
  const ACROSS = ["scrollWidth", "clientWidth", "overflowX"];
  const DOWN = ["scrollHeight", "clientHeight", "overflowY"];

  // For each virtual list, the HTML of its rows so far, and the keys of those that it showed last.
  const lists = new Map();
  const lostRows = new Map();
  const finished = new Set();
  const swept = new Set();
  let scroller = null;
  let steps = 0;
  let changed = false;
  let everChanged = false;
  let cut = false;
  let walk = null;

  const page = () => document.scrollingElement ?? document.documentElement;
  const overflows = (element) => element.scrollHeight > element.clientHeight + SLACK_PX;
  const nextScroller = () => {
    const lazy = watch.observes || watch.scrolls || window.onscroll || document.querySelector("iframe[loading=lazy]");
    for (const root of watch.roots) {
      for (const element of root.querySelectorAll("div, main, section, ul, ol, tbody, article, body, [role], [tabindex]")) {
        if (finished.has(element) || !(lazy || element.onscroll) || element.clientHeight < 100) continue;
        // A grid may draw its scroll bar as a scroller of its own.
        if (element.clientWidth < SLACK_PX) continue;
        if (!overflows(element) || element.closest("nav, aside, pre")) continue;
        if (/auto|scroll/.test(getComputedStyle(element).overflowY)) return element;
      }
    }
    return lazy && page() && !finished.has(page()) && overflows(page()) ? page() : null;
  };
  // The widest element in a grid, or else close around it, that scrolls along this axis.
  const scrollerOf = (grid, [size, client, overflow]) => {
    const scrolls = (each) => each[size] > each[client] + 1 && /auto|scroll/.test(getComputedStyle(each)[overflow]);
    for (let around = grids.shownAs(grid), up = 0; around && around !== document.body && up < 5; around = around.parentElement, up++) {
      const found = [around, ...around.querySelectorAll("div")].filter(scrolls);
      if (found.length) return found.reduce((one, other) => (one.clientWidth * one.clientHeight >= other.clientWidth * other.clientHeight ? one : other));
    }
    return null;
  };

  const isTall = (grid) => grids.shownAs(grid).getBoundingClientRect().height > innerHeight;
  const top = (element) => element.getBoundingClientRect().top;
  const isList = (element) => {
    const [first, ...others] = element.children;
    return others.length > 1 && others.some((each) => top(each) !== top(first));
  };
  const noteLosses = (records) => {
    changed = everChanged = true;
    for (const { type, target, removedNodes } of records) {
      if (type === "childList" && !removedNodes.length) continue;
      let [list, row] = [target instanceof Element ? target : target.parentElement, null];
      while (list && list !== scroller && !isList(list)) [list, row] = [list.parentElement, list];
      if (!list || list === document.body || list === page() || grids.owns(list)) continue;
      const lost = lostRows.get(list) ?? lostRows.set(list, new Set()).get(list);
      // A removed row counts even if it is empty, since some lists clear a row before they remove it.
      for (const each of row ? [row] : removedNodes) if (each instanceof Element) lost.add(each);
    }
  };
  // A list shows itself to be virtual only by losing rows, so it is then read again from its start.
  const foundList = () => {
    const found = [...lostRows].filter(([list, lost]) => lost.size > 1 && !lists.has(list) && list.isConnected);
    for (const [list] of found) lists.set(list, { rows: [], shown: new Map(), scroller });
    if (found.length) for (const each of lists.values()) if (each.scroller === scroller) [each.rows, each.shown] = [[], new Map()];
    lostRows.clear();
    return found.length > 0;
  };
  // Rows are compared only with the last step's, so that equal rows far apart are all kept.
  const collectRows = () => {
    grids.collectAll();
    for (const [list, known] of lists) {
      if (known.scroller !== scroller) continue;
      const [shown, repeats] = [new Map(), new Map()];
      const placed = [...list.children].map((row) => [top(row), row]).sort(([one], [other]) => one - other);
      for (const [, row] of placed) {
        const text = row.textContent.trim();
        if (!text) continue;
        repeats.set(text, (repeats.get(text) ?? 0) + 1);
        const index = row.getAttribute("aria-rowindex") ?? row.getAttribute("aria-posinset") ?? row.dataset?.index;
        const key = index ?? `${repeats.get(text)} ${text}`;
        const at = known.shown.get(key) ?? known.rows.length;
        // A numbered row may first have shown a placeholder.
        if (at === known.rows.length || known.rows[at].text !== text) {
          known.rows[at] = { text, html: serialize({ only: row, framed: window !== window.top }).html };
        }
        shown.set(key, at);
      }
      if (shown.size) known.shown = shown;
    }
  };

  const moveTo = async (element, position, virtual = true) => {
    steps++;
    if (virtual) watch.renewTimers();
    element.scrollTo({ ...position, behavior: "instant" });
    await watch.frame();
  };
  // Whether the grids have drawn new rows as full as those at the start. Their timers need then not be waited for.
  const gridsHaveDrawn = async (start, before) => {
    for (let frames = 0, last = grids.view(); frames < 4; frames++) {
      await watch.frame();
      const now = grids.view();
      if (now.cells === last.cells && now.rows !== before.rows && now.fewest >= start.fewest) return !watch.isLoading();
      last = now;
    }
    return false;
  };
  // The generators yield wherever the page may have to catch up, and yield true where it must be given time to.
  async function* scrollDown(element) {
    scroller = element;
    finished.add(element);
    let [growths, staleSteps] = [0, 0];
    // A list that starts at its end, as a chat does, is read from the top as well.
    if (element.scrollTop > 0) yield moveTo(element, { top: 0 }).then(() => true);
    let start = null;
    for (let height = element.scrollHeight; ; height = element.scrollHeight) {
      collectRows();
      if (steps >= MAX_STEPS || growths > MAX_GROWTHS) return void (cut = true);
      const hasGrid = grids.find().some((grid) => scrollerOf(grid, DOWN) === element || (element.contains(grid) && isTall(grid)));
      const [from, before] = [element.scrollTop, hasGrid && grids.view()];
      const timersBefore = watch.shortTimers;
      start ||= before.fewest && before;
      await moveTo(element, { top: from + Math.min(element.clientHeight, innerHeight) * STRIDE }, hasGrid || lists.size > 0);
      const stuck = element.scrollTop <= from;
      const atEnd = element.scrollTop + element.clientHeight >= element.scrollHeight - 2;
      const drawn = hasGrid && start && !atEnd && (await gridsHaveDrawn(start, before));
      if (drawn) changed = false;
      // A virtual list may redraw only after a delay, and a throttled handler sees only what is in view when it runs.
      const isThrottled = watch.shortTimers > timersBefore;
      if (!stuck || changed) yield atEnd || (!drawn && (hasGrid || lists.size > 0 || isThrottled));
      // A grid may also redraw at a moment that nothing announces.
      const isStale = () => !stuck && hasGrid && grids.view().rows === before.rows && grids.lacking("rows").length;
      for (let waits = 0; waits < MAX_STALE_FRAMES && staleSteps < 2 && isStale(); waits++) yield watch.frame().then(() => false);
      staleSteps = isStale() ? staleSteps + 1 : 0;
      if (foundList()) {
        await moveTo(element, { top: 0 });
        yield true;
      } else if (element.scrollHeight > height + SLACK_PX) {
        // Rows of unknown height make a list grow all the way; only growth at its end is more content.
        growths += atEnd || element.scrollHeight > height + element.clientHeight;
      } else if (stuck) return collectRows();
    }
  }
  async function* scrollAcross(grid) {
    swept.add(grid);
    const across = scrollerOf(grid, ACROSS);
    const down = scrollerOf(grid, DOWN);
    if (across) finished.add(across);
    for (let from = NaN; across && across.scrollLeft !== from && !cut; ) {
      from = across.scrollLeft;
      const direction = getComputedStyle(across).direction === "rtl" ? -1 : 1;
      // Half a width, since pinned columns may cover much of it.
      await moveTo(across, { left: from + (direction * across.clientWidth) / 2 });
      if (across.scrollLeft === from) break;
      yield true;
      grids.collectAll();
      if (down) yield* scrollDown(down);
    }
  }
  const nextGrid = (unit) => grids.lacking(unit).find((grid) => !swept.has(grid));
  async function* scrollAll() {
    watch.onMutations = noteLosses;
    for (let next; (next = nextScroller()); ) yield* scrollDown(next);
    // A grid that was not ready when its scroller's turn came has holes.
    for (const grid of grids.find().filter(grids.hasHoles)) {
      const down = scrollerOf(grid, DOWN);
      if (down && !cut) yield* scrollDown(down);
    }
    for (let next; (next = nextGrid("columns")); ) yield* scrollAcross(next);
  }

  return {
    hasMore: () => Boolean(nextScroller() ?? nextGrid("columns") ?? nextGrid("rows")),
    // "moved" asks the caller to let the page finish and call again. "still" is "done" on a page that never changed.
    async step() {
      walk ??= scrollAll();
      changed = false;
      for (const end = performance.now() + SLICE_MS; performance.now() < end; ) {
        const { done, value: mustWait } = await walk.next();
        if (done) return cut ? "cut" : everChanged ? "done" : "still";
        if (mustWait || changed) break;
      }
      return "moved";
    },
    rewind() {
      for (const each of finished) each.scrollTo({ top: 0, left: 0, behavior: "instant" });
    },
    rows() {
      collectRows();
      const virtual = [...lists].filter(([list, { rows }]) => rows.length > list.children.length);
      return new Map(virtual.map(([list, { rows }]) => [list, rows.map(({ html }) => html).join("")]));
    },
  };
};
