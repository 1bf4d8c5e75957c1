// In a browser that loads no images, tells a page's scripts that each image has loaded, as a picture of one pixel.
// Without that, a script that waits for an image would never draw, and a lazy image would never be revealed.
// An image of the page's own origin is asked for after all if its failure would change more than the image itself.
(watch) => {
  const { setTimeout, fetch } = window;
  const CHANGES_PAGE = /document|inner(?:HTML|Text)|outerHTML|textContent|insertAdjacent|replaceWith|Sibling|\$\(/;
  let probesLeft = 20;
  const prototype = HTMLImageElement.prototype;
  const reported = new WeakMap();
  const due = new Set();
  let endWait = null;

  // Chromium itself decodes an image that is given as data.
  const isSkipped = (image) => Boolean(image.srcset || (image.src && !image.src.startsWith("data:")));
  const failureMatters = ({ src, onload, onerror }) => onerror !== onload && src.startsWith(`${location.origin}/`) && CHANGES_PAGE.test(onerror);
  const exists = async (address) => {
    const response = await fetch(address).catch(() => null);
    await response?.blob().catch(() => null);
    return response?.ok && !response.headers.get("content-type")?.includes("html");
  };
  const report = () => {
    const [images, done] = [[...due], endWait];
    due.clear();
    endWait = null;
    for (const image of images) {
      const tell = (loaded) => image.dispatchEvent(new Event(loaded ? "load" : "error"));
      if (failureMatters(image) && probesLeft-- > 0) exists(image.src).then(tell).finally(watch.expect({}));
      else tell(true);
    }
    done?.();
  };
  const notice = (image, again = false) => {
    if (!(image instanceof HTMLImageElement)) return;
    const source = `${image.src} ${image.srcset}`;
    const isNew = reported.get(image) !== source;
    if (!isSkipped(image) || !(isNew || again)) return;
    reported.set(image, source);
    // A handler that sets the same source again goes on for ever, so only a new source is waited for.
    if (isNew) endWait ??= watch.expect({});
    if (!due.size) setTimeout(report);
    due.add(image);
  };

  const observer = new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) {
      if (type === "attributes") notice(target);
      for (const node of addedNodes) {
        notice(node);
        if (node.firstElementChild) for (const image of Element.prototype.querySelectorAll.call(node, "img")) notice(image);
      }
    }
  });
  const observe = (root) => observer.observe(root, { childList: true, subtree: true, attributeFilter: ["src", "srcset"] });
  observe(document);
  watch.after(Element.prototype, "attachShadow", observe);

  // An image that is preloaded is in no document, where the observer would see it.
  const replace = (name, part, apply) => {
    const property = Object.getOwnPropertyDescriptor(prototype, name);
    Object.defineProperty(prototype, name, { ...property, [part]: new Proxy(property[part], { apply }) });
  };
  for (const name of ["src", "srcset"]) replace(name, "set", (set, image, given) => (Reflect.apply(set, image, given), notice(image, true)));
  // Where they are defined, so that an image still inherits what a framework such as zone.js later puts there.
  watch.after(Element.prototype, "setAttribute", (_, element, [name]) => (name === "src" || name === "srcset") && notice(element, true));
  watch.after(EventTarget.prototype, "addEventListener", (_, target, [type]) => type === "load" && notice(target));
  replace("complete", "get", (get, image) => get.call(image) || isSkipped(image));
  for (const name of ["naturalWidth", "naturalHeight"]) replace(name, "get", (get, image) => get.call(image) || Number(isSkipped(image)));
  replace("decode", "value", (decode, image) => (isSkipped(image) ? Promise.resolve() : decode.call(image)));
};
