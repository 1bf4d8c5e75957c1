// What a render calls in each frame. It is put together before the page's own scripts run.
(makeWatch, makeScroller, makeNotices, serialize, localItems) => {
  const watch = makeWatch();
  const scroller = makeScroller(watch, serialize);
  let notices;
  const reader = {
    async rest(options) {
      const state = await watch.rest(options);
      const asks = options.consent && (notices ??= makeNotices()).asks();
      return { ...state, asks, scrollable: scroller.hasMore(), sharedScripts: watch.sharedScripts };
    },
    scroll: () => scroller.step(),
    rewind: () => (scroller.rewind(), watch.frame().then(() => null)),
    ignoreTimers: watch.ignoreTimers,
    serialize: (options) => serialize({ ...options, rows: scroller.rows() }),
    localItems,
  };
  Object.defineProperty(window, Symbol.for("browsergate.reader"), { value: Object.freeze(reader) });
};
