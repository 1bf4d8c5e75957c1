// Clears what a tab, not a context, keeps for an origin. Returns whether this is a blank document of that origin.
(expected) => {
  sessionStorage.clear();
  window.name = "";
  return location.href === "about:blank" && origin === expected;
};
