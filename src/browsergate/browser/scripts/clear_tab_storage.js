// Clears what a tab, not a context, keeps for an origin. Returns whether this is a blank document of that origin.
(expected) => {
  // Reading the cookies waits for the last document's writes, which would otherwise land after the wipe.
  document.cookie;
  localStorage.clear();
  sessionStorage.clear();
  window.name = "";
  return location.href === "about:blank" && origin === expected;
};
