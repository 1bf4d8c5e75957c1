// What a render calls in each frame. It is put together before the page's own scripts run.
(makeWatch, makeAsyncApis, makeScroller, makeGrids, makeNotices, makeVisibility, makeGenerated, makeSerializer, localItems, skipImages) => {
  // The blank document between two renders needs none of this.
  if (window === top && location.href === "about:blank") return;
  // The tab is painted in a tiny window, which is not the size of the device.
  if (outerWidth < 100) Object.assign(window, { outerWidth: screen.width, outerHeight: screen.height });
  const watch = makeWatch(makeAsyncApis);
  skipImages?.(watch);
  const serialize = makeSerializer(makeVisibility(watch.shadowOf), makeGenerated());
  const grids = makeGrids(watch, serialize);
  const scroller = makeScroller(watch, grids, serialize);
  let notices;
  const reader = {
    // Resolves when the page has finished, with its content if `take` is set and nothing else remains to be done.
    // With `deferToRequests` it gives null as soon as it finds a request out, since the caller waits for those.
    async untilIdle({ patient, take, deferToRequests }) {
      const state = await watch.untilIdle({ patient, deferToRequests });
      if (!state) return null;
      const asks = patient && (notices ??= makeNotices()).asks();
      const scrollable = patient && scroller.hasMore();
      const report = { ...state, asks, scrollable, hasScripts: document.scripts.length > 0, sharedScripts: watch.sharedScripts };
      if (!take || state.busy || asks || scrollable || window.length) return report;
      const { html, frames, cut } = reader.serialize({});
      return frames || cut ? report : { ...report, content: { html, localStorage: localItems() } };
    },
    scroll: scroller.step,
    rewind: () => (scroller.rewind(), watch.frame().then(() => null)),
    ignoreTimers: watch.ignoreTimers,
    serialize: (options) => serialize({ ...options, rows: scroller.rows(), replaced: grids.tables() }),
    shortTables: grids.shortfalls,
    localItems,
  };
  Object.defineProperty(window, Symbol.for("browsergate.reader"), { value: Object.freeze(reader) });
};
