// Decides what a person can see of a page, for reads and for snapshots. It names the way in which something is hidden,
// since a read keeps some things that a snapshot leaves out, such as a collapsed answer.
(shadowOf = (element) => element.shadowRoot) => {
  const WHITE = "rgb(255, 255, 255)";
  const CLEAR = "rgba(0, 0, 0, 0)";
  const FAINT = 0.05;
  const FAR_PX = 900;
  // No slide of a carousel is moved this far.
  const REMOTE_PX = 5000;
  const SAME_COLOUR = 6;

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
    if (/^rect\((?:[01]px,? ?){4}\)$/.test(style.clip) || /^inset\((?:50%|(?:\w+ ){0,3}100%(?: \w+){0,3})\)$/.test(style.clipPath)) return "clipped";
    const [right, bottom] = [box.right + scrollX, box.bottom + scrollY];
    if (right >= 0 && bottom >= 0) return null;
    const isFar = (right < -FAR_PX && parseFloat(style.left) < -FAR_PX) || (bottom < -FAR_PX && parseFloat(style.top) < -FAR_PX);
    if (style.direction === "rtl" && bottom >= 0 && !isFar) return null;
    return isFar && position === "absolute" ? "far" : closest(parentOf(element), isScrolled) ? null : "aside";
  };

  const channels = (color) => /^rgb\((\d+), (\d+), (\d+)\)$/.exec(color)?.slice(1);
  const looksLike = (color, other) => {
    if (color === other) return true;
    const theirs = other && channels(other);
    return Boolean(theirs && channels(color)?.every((value, at) => Math.abs(value - theirs[at]) <= SAME_COLOUR));
  };

  // How an element's own text is hidden, or null:
  // "invisible"; "tiny"; "blank" on its backdrop; "overlaid", as clear text over a picture is; or "indented" out of view.
  const textConcealment = (element, style) => {
    if (style.visibility !== "visible") return "invisible";
    if (parseFloat(style.fontSize) * (element.currentCSSZoom ?? 1) < 2) return "tiny";
    if (element instanceof SVGElement) return null;
    const [color, backdrop] = [style.webkitTextFillColor, backdropOf(element, style)];
    const isClear = color.startsWith("rgba") && parseFloat(color.slice(color.lastIndexOf(" "))) < FAINT;
    if ((isClear || looksLike(color, backdrop)) && style.textShadow === "none" && style.webkitTextStrokeWidth === "0px") {
      if (!closest(element, (up) => getComputedStyle(up).backgroundClip === "text")) return backdrop ? "blank" : "overlaid";
    }
    const indent = style.textIndent;
    const isPushedOut = indent === "100%" && style.whiteSpace === "nowrap" && style.overflow === "hidden";
    return isPushedOut || parseFloat(indent) < -FAR_PX || parseFloat(indent) > REMOTE_PX ? "indented" : null;
  };

  // Whether a filter or a path around the element leaves nothing of it.
  let erasures = new WeakMap();
  const isErased = (element) => {
    if (!element) return false;
    if (!erasures.has(element)) {
      const style = getComputedStyle(element);
      const erases = style.filter.includes("opacity(0)") || /^(?:circle\(0|inset\((?:\w+ ){0,3}100%|polygon\(([^,]+)(?:, \1)+\)$)/.test(style.clipPath);
      erasures.set(element, erases ? !isAnimated(element) : isErased(parentOf(element)));
    }
    return erasures.get(element);
  };
  const isAnimated = (element) => {
    const style = getComputedStyle(element);
    return style.transitionDuration !== "0s" || style.animationName !== "none";
  };

  // Whether the element stands alone far to the right. Slides and the cells of a wide table have neighbours there.
  const isStranded = (element) => {
    const { left } = rectOf(element);
    const outermost = closest(element, (up) => !parentOf(up) || rectOf(parentOf(up)).left < left - innerWidth);
    const before = outermost.previousElementSibling;
    const scrolls = (up) => up !== document.documentElement && up !== document.body && /auto|scroll/.test(getComputedStyle(up).overflowX);
    return !(before && Math.abs(left - rectOf(before).right) < FAR_PX) && !closest(element, scrolls);
  };

  // Whether the element is drawn where nobody can scroll to, or at no size, and nothing around it is set to move.
  // It goes by the box that results, whatever style led to it, which costs too much to ask of every element.
  const isOutOfReach = (element, style) => {
    if (isErased(element)) return true;
    if (style.display === "contents") return false;
    const box = rectOf(element);
    const isShrunk = (box.width < 1 || box.height < 1) && element.offsetWidth > 1 && element.offsetHeight > 1;
    const reach = ["absolute", "fixed"].includes(style.position) ? 0 : REMOTE_PX;
    const isBefore = box.bottom + scrollY < -reach || (box.right + scrollX < -reach && style.direction === "ltr");
    const isSlid = (up) => up !== element && new DOMMatrix(getComputedStyle(up).transform).e !== 0;
    const isBelow = style.position === "fixed" && box.top > innerHeight + FAR_PX;
    const isBeyond = isBelow || (box.left > innerWidth + FAR_PX && style.direction === "ltr" && isStranded(element));
    return (isShrunk || isBefore || isBeyond) && !closest(element, (up) => isAnimated(up) || isScrolled(up) || isSlid(up));
  };

  // Call it before each pass over the page, whose colours may have changed since the last.
  const reset = () => void ([backdrops, erasures] = [new WeakMap(), new WeakMap()]);
  return { getter, rectOf, parentOf, childrenOf, closest, boxConcealment, textConcealment, isOutOfReach, reset };
};
