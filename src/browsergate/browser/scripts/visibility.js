// Decides what a person can see of a page, for reads and for snapshots. It names the way in which something is hidden,
// since a read keeps some things that a snapshot leaves out, such as a collapsed answer.
(shadowOf = (element) => element.shadowRoot) => {
  const WHITE = "rgb(255, 255, 255)";
  const CLEAR = "rgba(0, 0, 0, 0)";
  const FAINT = 0.05;
  const FAR_PX = 900;

  // A form's fields shadow its properties (<input name="firstChild">), so these go by the prototype.
  const getter = (type, name) => Function.call.bind(Object.getOwnPropertyDescriptor(type.prototype, name).get);
  const [firstChildOf, nextOf, parentNodeOf] = ["firstChild", "nextSibling", "parentNode"].map((name) => getter(Node, name));
  const slotOf = getter(Element, "assignedSlot");
  const rectOf = Function.call.bind(Element.prototype.getBoundingClientRect);

  // The tree as it is drawn: a shadow tree in place of its host's children, and assigned nodes in place of a slot's.
  const parentOf = (element) => {
    const parent = slotOf(element) ?? parentNodeOf(element);
    return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
  };
  const childrenOf = (element) => {
    const children = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    if (children.length) return children;
    for (let node = firstChildOf(shadowOf(element) ?? element); node; node = nextOf(node)) children.push(node);
    return children;
  };
  const closest = (element, test) => {
    while (element && !test(element)) element = parentOf(element);
    return element;
  };

  // The colour behind an element's text, or null where a picture or another layer may be there.
  let backdrops = new WeakMap();
  const backdropOf = (element, style) => {
    if (!element) return window === top && !getComputedStyle(document.documentElement).colorScheme.includes("dark") ? WHITE : null;
    if (!backdrops.has(element)) {
      const { position, backgroundImage, backgroundColor, display } = style ?? getComputedStyle(element);
      const layered = position !== "static" || backgroundImage !== "none" || display === "grid" || shadowOf(element);
      backdrops.set(element, layered ? null : backgroundColor === CLEAR ? backdropOf(parentOf(element)) : backgroundColor);
    }
    return backdrops.get(element);
  };

  // Modals often hang from an empty box that clips, which has no hold on what is positioned outside it.
  const hasEscapingChild = (element, placed) =>
    childrenOf(element).some((child) => {
      const position = child instanceof Element && getComputedStyle(child).position;
      return position === "fixed" || (position === "absolute" && !placed);
    });
  const isScrolled = (element) => element !== document.scrollingElement && (element.scrollTop > 0 || element.scrollLeft > 0);

  // How a displayed element is hidden with all that it holds, or null:
  // "transparent"; "collapsed" to a line; "clipped" to a point; "aside", where it may slide in; or "far" off the page.
  const boxConcealment = (element, style) => {
    if (Number(style.opacity) < FAINT) return "transparent";
    const { position } = style;
    const placed = position !== "static";
    const clips = style.overflow !== "visible" && style.display !== "inline" && style.display !== "contents";
    if ((!placed && !clips) || element === document.body || element === document.documentElement) return null;
    const box = rectOf(element);
    if (clips && (box.width <= 1 || box.height <= 1) && !hasEscapingChild(element, placed)) {
      return position === "absolute" && box.width <= 1 && box.height <= 1 ? "clipped" : "collapsed";
    }
    if (!placed) return null;
    if (/^rect\((?:[01]px,? ?){4}\)$/.test(style.clip) || /^inset\((?:50|100)%\)$/.test(style.clipPath)) return "clipped";
    const [right, bottom] = [box.right + scrollX, box.bottom + scrollY];
    if (right >= 0 && bottom >= 0) return null;
    const isFar = (right < -FAR_PX && parseFloat(style.left) < -FAR_PX) || (bottom < -FAR_PX && parseFloat(style.top) < -FAR_PX);
    if (style.direction === "rtl" && bottom >= 0 && !isFar) return null;
    return isFar && position === "absolute" ? "far" : closest(parentOf(element), isScrolled) ? null : "aside";
  };

  // How an element's own text is hidden, or null:
  // "invisible"; "tiny"; "blank" on its backdrop; "overlaid", as clear text over a picture is; or "indented" out of view.
  const textConcealment = (element, style) => {
    if (style.visibility !== "visible") return "invisible";
    if (parseFloat(style.fontSize) < 2) return "tiny";
    if (element instanceof SVGElement) return null;
    const [color, backdrop] = [style.color, backdropOf(element, style)];
    const isClear = color.startsWith("rgba") && parseFloat(color.slice(color.lastIndexOf(" "))) < FAINT;
    if ((isClear || color === backdrop) && style.textShadow === "none" && style.webkitTextStrokeWidth === "0px") {
      if (!closest(element, (up) => getComputedStyle(up).backgroundClip === "text")) return backdrop ? "blank" : "overlaid";
    }
    return parseFloat(style.textIndent) < -FAR_PX ? "indented" : null;
  };

  // Call it before each pass over the page, whose colours may have changed since the last.
  const reset = () => void (backdrops = new WeakMap());
  return { getter, rectOf, parentOf, childrenOf, closest, boxConcealment, textConcealment, reset };
};
