// Knows when the page has finished answering an action.

const FRAME_MS = 50;
const AFTER_CHANGE_MS = 100;
const DEBOUNCE_MS = 450;
const RESTLESS_MS = 700;
const BUSY_MS = 2000;
const BUSY_WORDS = /^(?:loading|saving|searching|please wait|working|processing)\b.{0,30}$/i;
const MOVING =
  /^(?:opacity|visibility|transform|translate|scale|(?:max)?(?:height|width)|top|left|right|bottom|margin.*)$/i;

let grown = true;
let grownAt = 0;
let changes = 0;
let rewrites = 0;
let turn = 0;
let busySign = null;
let onChange = null;
// A new document counts from zero, so that whatever it scheduled while loading is seen.
let baseline = { frame: 0, timer: 0, changes: 0, rewrites: 0, time: 0 };

function noticeBusySign(node) {
  const sign =
    node instanceof Element && matches(node, "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), .spinner");
  if (sign || BUSY_WORDS.test(textOf(node)?.slice(0, 80).trim() ?? "")) busySign = node;
}

function isBusy() {
  const sign = busySign;
  busySign = null;
  if (sign?.isConnected && (sign instanceof Element ? sign : sign.parentElement)?.checkVisibility())
    noticeBusySign(sign);
  return busySign !== null;
}

function notice(records) {
  for (const record of records) {
    if (record.attributeName === "type" && record.oldValue?.toLowerCase() === "password") concealed.add(record.target);
    if (record.type === "characterData" || record.attributeName === "aria-busy") noticeBusySign(record.target);
    if (record.type !== "attributes") rewrites++;
    for (const node of record.addedNodes) {
      if (node instanceof Element) [grown, grownAt] = [true, performance.now()];
      if (records.length < 50) noticeBusySign(node);
    }
  }
  if (records.length) changed();
}

function changed() {
  changes++;
  onChange?.();
}

const observer = new MutationObserver(notice);
const watched = new WeakSet();

function watch(root) {
  if (watched.has(root)) return;
  watched.add(root);
  observer.observe(root, { subtree: true, childList: true, attributeOldValue: true, characterData: true });
}

function hasGrown() {
  notice(observer.takeRecords());
  return grown;
}

// Frame and timer ids are counted per document, across worlds. A gap between two of ours means that the
// page has scheduled something, which we so learn without touching any of its functions.
function counters() {
  const frame = requestAnimationFrame(() => {});
  const timer = setTimeout(() => {});
  cancelAnimationFrame(frame);
  clearTimeout(timer);
  return { frame, timer, changes, rewrites, time: document.timeline.currentTime };
}

function arm() {
  turn++;
  releaseGuard();
  watch(document);
  // Added each time because `document.open` removes them.
  addEventListener("scroll", changed, true);
  addEventListener("change", changed, true);
  baseline = counters();
}

function pause(ms, until) {
  return new Promise((resolve) => {
    baseline.timer++;
    const timer = setTimeout(resolve, ms);
    until(() => resolve(clearTimeout(timer)));
  });
}

function nextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(0);
  });
}

// A frame out of view gets no animation frames, hence the deadline.
function nextFrame() {
  baseline.frame++;
  return pause(FRAME_MS, requestAnimationFrame.bind(window)).then(nextTask);
}

const nextChange = (ms) => pause(ms, (done) => (onChange = done));

function reveals(animation, since) {
  if (animation.playState !== "running" || (animation.startTime ?? since) < since) return false;
  if (!(animation.effect.getComputedTiming().endTime <= RESTLESS_MS)) return false;
  return animation.effect.getKeyframes().some((keyframe) => Object.keys(keyframe).some((key) => MOVING.test(key)));
}

// A document that we have not yet acted on has just loaded, and its content is its change.
function noticeArrival() {
  const text = document.body?.innerText.trim() ?? "";
  if (text) (rewrites++, changes++);
  if (BUSY_WORDS.test(text)) busySign = document.body;
}

// `frames` is how many frames to wait in any case, for causes that leave no trace here. `debounced` is for
// typing and hovering, which pages like to answer after a pause. Returns whether the last press was swallowed.
api.settle = async (frames, debounced) => {
  if (releaseGuard()) return true;
  const mine = ++turn;
  const started = performance.now();
  const first = { ...baseline };
  if (!baseline.timer) noticeArrival();
  let timed = false;
  for (let round = 0; ; round++) {
    const before = changes;
    await (round < frames ? nextFrame() : nextTask());
    if (mine !== turn) return false;
    const left = (isBusy() ? BUSY_MS : RESTLESS_MS) - (performance.now() - started);
    if (left <= 0) break;
    const now = counters();
    const framed = now.frame > baseline.frame + 1;
    // Once seen, a timer stays suspected: it may be an interval.
    timed ||= now.timer > baseline.timer + 1;
    baseline = now;
    const animations = document.getAnimations().filter((animation) => reveals(animation, first.time));
    if (animations.length) {
      await pause(left, (done) => Promise.allSettled(animations.map((animation) => animation.finished)).then(done));
    } else if (framed) {
      frames = Math.max(frames, round + 2);
    } else if (timed) {
      // A timer's delay cannot be read. Wait long for one only while the action has had no other effect.
      const unanswered = rewrites === first.rewrites || (debounced && grownAt < started + FRAME_MS);
      const long = unanswered ? DEBOUNCE_MS - (performance.now() - started) : 0;
      const seen = changes;
      await nextChange(busySign ? left : Math.max(long, AFTER_CHANGE_MS));
      if (changes === seen) break;
    } else if (changes > before || (changes === first.changes && !round)) {
      frames = Math.max(frames, round + 2);
    } else if (round + 1 >= frames) break;
    if (mine !== turn) return false;
  }
  if (mine === turn) arm();
  busySign = null;
  return false;
};

api.arm = arm;
api.frames = () => nextFrame().then(nextFrame);
watch(document);
