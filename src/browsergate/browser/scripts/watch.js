// Runs before a page's own scripts and keeps account of the work that they have yet to do, so that a reader can tell
// "finished" from "about to draw". Requests are accounted for outside the page.
(makeAsyncApis) => {
  const { setTimeout, clearTimeout, requestAnimationFrame } = window;
  const post = MessagePort.prototype.postMessage;
  const now = performance.now.bind(performance);

  // Milliseconds. A page that looks finished gets the first of each pair, and one that does not gets the second.
  const TIMER = [3200, 10_000];
  const REPLY = [1000, 10_000];
  // How long a repeating timer is waited for while it adds nothing.
  const REPEATS = { ticker: 0, rearming: 300, other: 1000, finite: 3000 };
  // A placeholder may wait on something that is not accounted for here.
  const PLACEHOLDER_SILENCE = 1000;
  // How long after a message from a socket or stream the text that it adds may come, and the next is waited for.
  const STREAM_PAUSE = 1000;
  // A number that is rewritten this often is being counted up, which is waited for up to the limit.
  const [COUNT_PAUSE, COUNT_LIMIT] = [150, 5000];
  const NUMBER = /^\D{0,12}\d[\d,.\s]{0,10}\D{0,20}$/;
  const POLL = /poll|heart_?beat|keep_?alive/i;
  // The longest delay with which a scroll handler is taken to be throttled.
  const THROTTLE = 300;
  const SLICE = 500;
  const LITTLE_TEXT = 20;
  const MAX_OBSERVED = 300;
  const PLACEHOLDER =
    /^(?:loading|fetching|please wait|one moment|just a moment|processing|wird geladen|lädt|laden|chargement|cargando|caricamento|carregando|загрузка|読み込み中|加载中)(?:[\p{L} ]{0,30}(?:…|\.{3})|[\p{L} ]{0,12}|\W*)$/iu;
  const BUSY = [
    '[aria-busy="true"], [class*="skeleton" i], [class*="spinner" i], [class*="shimmer" i]',
    '[data-testid*="skeleton" i], [data-testid*="spinner" i]',
    // Shiny, Panel, htmx and NProgress mark a wait for their server in these ways.
    'html[class*="-busy"], .pn-loading, .htmx-request, #nprogress .bar',
    // Streamlit draws while its script runs on the server, with pauses of any length, and says so only here.
    '[data-test-script-state="initial"], [data-test-script-state="running"], [data-test-script-state="rerunRequested"]',
  ].join();

  const timers = new Map();
  const histories = new Map();
  const expected = new Map();
  const roots = new Set([document]);
  // A closed shadow root is displayed like any other, but its host does not lead to it.
  const shadows = new WeakMap();
  // One entry for each thing that waits for the next animation frame.
  const frameWaits = new Set();
  // The elements that intersection and resize observers watch, and their boxes at the last frame that was asked for.
  const observed = new Set();
  let observedBoxes = { at: 0, boxes: "" };
  const counters = new WeakMap();
  const loopStarts = new Map();
  let countedAt = -Infinity;
  let loopFrames = 0;
  let activity = 0;
  let text = 0;
  let longestText = 0;
  let streamedAt = -Infinity;
  let lastActivityAt = 0;
  let wake = () => {};

  const watch = { observes: false, scrolls: false, onMutations: null, shortTimers: 0, roots };

  const noteActivity = () => {
    activity++;
    lastActivityAt = now();
    wake();
  };
  // A proxy keeps the name, length and native look of what it wraps.
  const wrap = (owner, name, apply) => {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply });
  };
  const after = (owner, name, then) =>
    wrap(owner, name, (target, self, given) => {
      const result = Reflect.apply(target, self, given);
      then(result, self, given);
      return result;
    });
  const expect = (key, timeouts = REPLY) => {
    if (!expected.has(key)) expected.set(key, { since: now(), timeouts });
    return () => expected.delete(key) && noteActivity();
  };

  Object.assign(watch, { after, expect, shadowOf: (element) => element.shadowRoot ?? shadows.get(element) });

  const length = (nodes) => [...nodes].reduce((sum, node) => sum + (node.textContent?.length ?? 0), 0);
  const noteCount = ({ type, target, addedNodes, removedNodes }) => {
    if (type === "childList" && (addedNodes.length !== 1 || removedNodes.length !== 1)) return;
    const { data } = addedNodes[0] ?? target;
    if (typeof data !== "string" || !NUMBER.test(data)) return;
    const { first = now(), last } = counters.get(target) ?? {};
    // Drawing a list writes many numbers in one go, while counting takes a frame or a timer for each.
    if (now() - last < COUNT_PAUSE && now() - first > 4 && now() - first < COUNT_LIMIT) countedAt = now();
    counters.set(target, { first, last: now() });
  };
  const onMutations = (records) => {
    for (const record of records) {
      noteCount(record);
      if (record.type === "characterData") text += record.target.length - record.oldValue.length;
      else text += length(record.addedNodes) - length(record.removedNodes);
    }
    // A clock rewrites its text and gets no longer. Only growth is a sign of more to come.
    if (text > longestText + 3) {
      longestText = text;
      if (now() - apis.messageAt < STREAM_PAUSE) streamedAt = now();
    }
    if (records.length) {
      watch.onMutations?.(records);
      noteActivity();
    }
  };
  const observer = new MutationObserver(onMutations);
  const observe = (root) =>
    observer.observe(root, { childList: true, subtree: true, characterData: true, characterDataOldValue: true });
  document.addEventListener("readystatechange", () => (observe(document), noteActivity()));
  after(Element.prototype, "attachShadow", (root) => {
    observe(root), roots.add(root), shadows.set(root.host, root);
  });

  const historyOf = (callback, delay, repeats) => {
    const source = Function.prototype.toString.call(callback);
    const key = `${repeats}${delay}${source.slice(0, 200)}`;
    if (!histories.has(key)) {
      const rearms = callback.name && source.includes(`setTimeout(${callback.name}`);
      const once = rearms ? (POLL.test(source) ? "ticker" : "rearming") : "other";
      const kind = repeats ? (source.includes("clearInterval") ? "finite" : "ticker") : once;
      if (histories.size > 1000) histories.clear();
      histories.set(key, { kind, fired: 0, idleMs: 0, text: longestText, grew: false });
    }
    return histories.get(key);
  };
  for (const name of ["setTimeout", "setInterval"]) {
    wrap(window, name, (target, self, [callback, wait, ...rest]) => {
      const run = typeof callback === "function" ? callback : () => (0, eval)(String(callback));
      const repeats = name === "setInterval";
      const delay = Math.max(0, Number(wait) || 0);
      const history = historyOf(run, delay, repeats);
      const fire = (...given) => {
        if (!repeats) timers.delete(id);
        try {
          return run.apply(window, given);
        } finally {
          onMutations(observer.takeRecords());
          history.grew = longestText > history.text && history.fired++ > 0;
          history.idleMs = longestText > history.text ? 0 : history.idleMs + Math.max(delay, 10);
          history.text = longestText;
          wake();
        }
      };
      // All debouncing on a page shares one callback, which gets a new chance whenever the page has grown.
      if (longestText > history.text && history.kind !== "ticker") history.idleMs = 0;
      history.text = history.fired || history.idleMs ? history.text : longestText;
      const id = Reflect.apply(target, window, [fire, wait, ...rest]);
      timers.set(id, { delay, history });
      if (!repeats && delay <= THROTTLE && isAwaited({ delay, history }, 0)) watch.shortTimers++;
      return id;
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) after(window, name, (_, __, [id]) => timers.delete(id) && wake());

  const measureObserved = () =>
    [...observed].map((element) => Object.values(Element.prototype.getBoundingClientRect.call(element).toJSON())).join();
  const awaitFrame = (measure = false) => {
    const wait = {};
    frameWaits.add(wait);
    requestAnimationFrame((at) => {
      frameWaits.delete(wait);
      if (measure && observedBoxes.at !== at) observedBoxes = { at, boxes: measureObserved() };
    });
  };
  // A loop whose next frame depends on a count or a time being within a bound will end, and may then draw.
  // So may one that awaits each frame.
  const isFiniteLoop = (source) => {
    if (source === "function () { [native code] }") return true;
    const testsBound = /(?:(?<!\b0\s*)(?:<|(?<!=)>)=?\s*(?!0\b)[\w.]|--\s*>|[!=]==?\s*[1-9])[^;{}]*?(?:requestAnimationFrame|return|;\s*else|\{[^{}]*(?:requestAnimationFrame|return|\}\s*else))/;
    return source.length < 1000 && source.includes("requestAnimationFrame") && testsBound.test(source);
  };
  after(window, "requestAnimationFrame", (_, __, [callback]) => {
    awaitFrame();
    // A bound function has no source to judge.
    const source = String(callback.name).startsWith("bound ") ? "" : Function.prototype.toString.call(callback);
    if (!loopStarts.has(source)) loopStarts.set(source, isFiniteLoop(source) ? now() : -Infinity);
    if (now() - loopStarts.get(source) > REPEATS.finite) return;
    loopFrames++;
    requestAnimationFrame(() => (loopFrames--, wake()));
  });
  wrap(window, "requestIdleCallback", (target, self, [callback, options]) => {
    const done = expect({}, [200, 2000]);
    return target.call(window, (deadline) => (done(), callback(deadline)), options);
  });
  // Frameworks slice their work into messages, which change nothing until the last one.
  after(MessagePort.prototype, "postMessage", () => activity++);
  addEventListener("message", ({ source }) => source === window && activity++);
  const apis = makeAsyncApis({ wrap, after, expect, now });
  window.navigation?.addEventListener("navigate", (event) => {
    if (!event.destination.sameDocument) expect({}, [300, 300]);
  });

  for (const kind of [IntersectionObserver, ResizeObserver]) {
    after(kind.prototype, "observe", (_, __, [element]) => {
      watch.observes ||= kind === IntersectionObserver;
      if (observed.size < MAX_OBSERVED) observed.add(element);
      awaitFrame(true);
    });
  }
  after(EventTarget.prototype, "addEventListener", (_, __, [type]) => {
    if (type === "scroll" || type === "scrollend" || type === "contentvisibilityautostatechange") watch.scrolls = true;
  });

  const inView = (element) => {
    if (!element?.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
    const box = element.getBoundingClientRect();
    return box.width > 0 && box.height > 0 && box.top < innerHeight && box.bottom > 0;
  };
  const looksEmpty = () => {
    if (!document.body) return document.contentType === "text/html";
    const main = document.querySelector("main, [role=main], #root, #app, #__next") ?? document.body;
    const framed = main.querySelector("iframe, frame") || window !== top;
    return roots.size === 1 && !framed && (main.innerText ?? "").trim().length < LITTLE_TEXT;
  };
  const hasPlaceholder = () => {
    for (const root of roots) {
      if ([...root.querySelectorAll(BUSY)].slice(0, 50).some(inView)) return true;
      const texts = document.createTreeWalker(root.body ?? root, NodeFilter.SHOW_TEXT);
      for (let node; (node = texts.nextNode()); ) {
        const said = node.length < 200 && PLACEHOLDER.test(node.data.trim());
        if (said && !node.parentElement?.closest("a, code, pre, h1, h2, h3") && inView(node.parentElement)) return true;
      }
    }
    return false;
  };
  const looksUnfinished = () => looksEmpty() || hasPlaceholder();

  const isAwaited = ({ delay, history }, level) => {
    if (delay > TIMER[level]) return false;
    if (level || history.grew) return true;
    return history.kind === "rearming" ? history.idleMs + delay <= REPEATS.rearming : history.idleMs < REPEATS[history.kind];
  };
  const isForwarding = () => {
    const [, seconds] = /^\s*([\d.]+)\s*[;,]\s*\S/.exec(document.querySelector('meta[http-equiv="refresh" i]')?.content) ?? [];
    return seconds * 1000 <= TIMER[0] && now() < seconds * 1000 + 1500;
  };
  const hasWork = (level) =>
    document.readyState === "loading" ||
    [...timers.values()].some((timer) => isAwaited(timer, level)) ||
    now() - streamedAt < STREAM_PAUSE ||
    now() - countedAt < COUNT_PAUSE ||
    (loopFrames > 0 && window === top) ||
    [...expected.values()].some(({ since, timeouts }) => now() - since < timeouts[level]) ||
    (level === 1 && apis.listening > 0) ||
    isForwarding();

  // What slides or fades in is not displayed until it has done so.
  const skipTransitions = () => {
    const brief = ({ playState, effect }) => playState === "running" && effect?.getComputedTiming().endTime <= 2000;
    const animations = document.getAnimations().filter(brief);
    for (const animation of animations) if (animation.playbackRate) animation.finish();
    if (animations.length) awaitFrame();
    return animations.length > 0;
  };

  // Speed-up plugins hold a page's scripts back until the reader first moves the mouse.
  let hasMoved = false;
  const releaseDelayedScripts = () => {
    const isDelayed = ({ src, type, dataset }) => /lazy|delay|speed|nitro/i.test(type) || (!src && Object.keys(dataset).some((key) => /src$/i.test(key)));
    if (hasMoved || !document.body || ![...document.querySelectorAll("script")].some(isDelayed)) return false;
    for (const type of ["mouseover", "mousemove", "mousemove"]) document.body.dispatchEvent(new MouseEvent(type, { bubbles: true }));
    document.body.dispatchEvent(new WheelEvent("wheel", { bubbles: true }));
    return (hasMoved = true);
  };

  const channel = new MessageChannel();
  const nextTask = () =>
    new Promise((resolve) => {
      channel.port1.onmessage = resolve;
      post.call(channel.port2, 0);
    });
  const nextActivity = (milliseconds) =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      wake = () => (clearTimeout(timer), resolve());
    });
  // A frame that is out of view is never painted.
  watch.frame = () => new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 100))).then(nextTask);
  watch.sharedScripts = apis.sharedScripts;
  watch.isLoading = () => apis.requestsOut > 0 || hasPlaceholder();
  // A list redraws on the same timer again and again without getting longer, and must still be waited for.
  watch.renewTimers = () => {
    for (const history of histories.values()) if (history.kind !== "ticker") history.idleMs = 0;
  };
  watch.ignoreTimers = () => timers.clear();

  // Resolves when the page has nothing left to do, or after a slice of time with `busy` set.
  // With `deferToRequests` it gives null as soon as a request is out.
  watch.untilIdle = async ({ patient, deferToRequests }) => {
    const end = now() + SLICE;
    let idleFrames = 0;
    while (now() < end) {
      if (deferToRequests && apis.requestsOut) return null;
      const [before, textBefore] = [activity, longestText];
      // An animation asks for frames without end, so only those that add something keep us here.
      if (frameWaits.size && idleFrames < 3) {
        frameWaits.clear();
        await watch.frame();
        idleFrames = longestText > textBefore ? 0 : idleFrames + 1;
        continue;
      }
      await nextTask();
      await nextTask();
      if (deferToRequests && apis.requestsOut) return null;
      if (activity !== before && (idleFrames < 3 || longestText > textBefore)) continue;
      if (idleFrames < 3 && skipTransitions()) continue;
      if (document.readyState !== "loading" && releaseDelayedScripts()) continue;
      // An observer learns only at the next frame that its element has appeared, moved or grown.
      if (idleFrames < 3 && patient && measureObserved() !== observedBoxes.boxes) {
        awaitFrame(true);
        continue;
      }
      const unfinished = !hasWork(0) && looksUnfinished();
      const animating = unfinished && patient && frameWaits.size > 0;
      const awaitingPlaceholder = unfinished && patient && now() - lastActivityAt < PLACEHOLDER_SILENCE && hasPlaceholder();
      if (!animating && !awaitingPlaceholder && !hasWork(unfinished && patient ? 1 : 0)) return { busy: false, unfinished, listening: apis.listening > 0 };
      await nextActivity(50);
    }
    return { busy: true, unfinished: looksUnfinished(), listening: apis.listening > 0 };
  };
  return watch;
};
