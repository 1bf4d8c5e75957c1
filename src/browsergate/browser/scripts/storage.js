// Reads and writes this origin's local storage and IndexedDB in the shape of Playwright's storage state.
// A key or value that JSON cannot hold is stored as `keyEncoded` or `valueEncoded`, in that format's tagged form.
() => {
  const TYPED = {
    i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array,
    ui32: Uint32Array, f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
  };
  const CONSTANTS = { undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };

  const toBase64 = (view) => {
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  };
  const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;

  const isJson = (value, seen = new Set()) => {
    if (value === null || typeof value === "string" || typeof value === "boolean") return true;
    if (typeof value === "number") return Number.isFinite(value);
    if (typeof value !== "object" || seen.has(value)) return false;
    seen.add(value);
    if (Array.isArray(value)) return [...value].every((each) => isJson(each, seen));
    return Object.getPrototypeOf(value) === Object.prototype && Object.values(value).every((each) => isJson(each, seen));
  };

  // Containers are numbered from 1 in the order that they are met, and a repeat is a `ref` to that number.
  const encode = (value, numbers = new Map()) => {
    const constant = Object.keys(CONSTANTS).find((name) => Object.is(CONSTANTS[name], value));
    if (constant) return { v: constant };
    if (typeof value === "bigint") return { bi: String(value) };
    if (typeof value !== "object") return value;
    if (value instanceof Date) return { d: value.toJSON() };
    if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
    if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack } };
    if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
    const typed = Object.keys(TYPED).find((name) => value instanceof TYPED[name]);
    if (typed) return { ta: { b: toBase64(value), k: typed } };
    if (numbers.has(value)) return { ref: numbers.get(value) };
    numbers.set(value, numbers.size + 1);
    const tagged = (tag, members) => [tag, ...members.map((each) => encode(each, numbers))];
    if (Array.isArray(value)) return tagged("a", [...value]);
    if (value instanceof Set) return tagged("s", [...value]);
    return value instanceof Map ? tagged("m", [...value].flat()) : tagged("o", Object.entries(value).flat());
  };

  const decode = (encoded, containers = []) => {
    if (encoded === null || typeof encoded !== "object") return encoded;
    if ("ref" in encoded) return containers[encoded.ref - 1];
    if ("v" in encoded) return CONSTANTS[encoded.v];
    if ("bi" in encoded) return BigInt(encoded.bi);
    if ("d" in encoded) return new Date(encoded.d);
    if ("r" in encoded) return new RegExp(encoded.r.p, encoded.r.f);
    if ("e" in encoded) return Object.assign(new Error(encoded.e.m), { name: encoded.e.n, stack: encoded.e.s });
    if ("ab" in encoded) return fromBase64(encoded.ab.b);
    if ("ta" in encoded) return new TYPED[encoded.ta.k](fromBase64(encoded.ta.b));
    // Files that older releases of Playwright saved have `{a: [...]}` and `{o: [{k, v}]}`.
    if ("a" in encoded) return decode(["a", ...encoded.a], containers);
    if ("o" in encoded) return decode(["o", ...encoded.o.flatMap(({ k, v }) => [k, v])], containers);
    if (!Array.isArray(encoded)) return undefined;
    const container = { a: [], s: new Set(), m: new Map(), o: {} }[encoded[0]];
    containers.push(container);
    const members = encoded.slice(1).map((each) => decode(each, containers));
    members.forEach((member, at) => {
      if (encoded[0] === "a") container.push(member);
      else if (encoded[0] === "s") container.add(member);
      else if (at % 2 && encoded[0] === "m") container.set(members[at - 1], member);
      else if (at % 2 && members[at - 1] !== "__proto__") container[members[at - 1]] = member;
    });
    return container;
  };

  const pack = (name, value) => (isJson(value) ? { [name]: value } : { [`${name}Encoded`]: encode(value) });
  const unpack = (name, record) => (name in record ? record[name] : decode(record[`${name}Encoded`]));
  const packPath = ({ keyPath }) => (keyPath === null ? {} : Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath });
  const unpackPath = ({ keyPath, keyPathArray }) => keyPathArray ?? keyPath;
  const result = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = request.oncomplete = () => resolve(request.result);
      request.onerror = request.onabort = () => reject(request.error);
    });

  const readStore = async (store) => {
    const indexes = [...store.indexNames].map((name) => store.index(name));
    const [keys, values] = await Promise.all([result(store.getAllKeys()), result(store.getAll())]);
    return {
      name: store.name,
      records: values.map((value, at) => ({ ...(store.keyPath === null && pack("key", keys[at])), ...pack("value", value) })),
      indexes: indexes.map((index) => ({ name: index.name, ...packPath(index), multiEntry: index.multiEntry, unique: index.unique })),
      autoIncrement: store.autoIncrement,
      ...packPath(store),
    };
  };
  const readDatabase = async ({ name }) => {
    const database = await result(indexedDB.open(name));
    try {
      const names = [...database.objectStoreNames];
      const transaction = names.length && database.transaction(names);
      const stores = await Promise.all(names.map((each) => readStore(transaction.objectStore(each))));
      return { name, version: database.version, stores };
    } finally {
      database.close();
    }
  };
  const writeDatabase = async ({ name, version, stores }) => {
    await result(indexedDB.deleteDatabase(name));
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const saved of stores) {
        const store = opening.result.createObjectStore(saved.name, { autoIncrement: saved.autoIncrement, keyPath: unpackPath(saved) });
        for (const index of saved.indexes) store.createIndex(index.name, unpackPath(index), index);
        for (const record of saved.records) store.put(unpack("value", record), unpack("key", record));
      }
    };
    (await result(opening)).close();
  };

  return {
    // Gives null if the frame has meanwhile left the expected origin.
    async read(expected) {
      if (origin !== expected) return null;
      return {
        localStorage: Object.keys(localStorage).map((name) => ({ name, value: localStorage.getItem(name) })),
        indexedDB: await Promise.all((await indexedDB.databases()).map(readDatabase)),
      };
    },
    async write(saved) {
      for (const { name, value } of saved.localStorage ?? []) {
        if (value === null) localStorage.removeItem(name);
        else localStorage.setItem(name, value);
      }
      await Promise.all((saved.indexedDB ?? []).map(writeDatabase));
    },
  };
};
