// With `seeds`, fills this origin's local storage if it is still empty. Returns what it holds.
(seeds = []) => {
  try {
    const seed = seeds.find(({ origin }) => origin === location.origin);
    if (seed && !localStorage.length) for (const { name, value } of seed.localStorage) localStorage.setItem(name, value);
    return Object.keys(localStorage).map((name) => ({ name, value: localStorage.getItem(name) }));
  } catch {
    return [];
  }
};
