// Keeps account of the answers that a page awaits from the browser, from workers and over sockets.
// `expect(key, timeouts)` notes one and returns a function to call when it has come.
({ wrap, after, expect, now }) => {
  // Milliseconds, for a page that looks finished and for one that does not.
  const SERVICE_WORKER = [500, 10_000];
  // A handshake or a job takes several messages, of which only the last may draw. So the next is waited for, at first:
  // for longer where the page's own server may be driving it, or where a worker still owes an answer.
  const NEXT_MESSAGE = { usual: [500, 500], expected: [2000, 2000] };
  const HANDSHAKE = 2500;
  // A development server's socket only says when to reload.
  const RELOADER = /hmr|live-?reload|browser-sync/i;
  // What the answers of the APIs below are made of, where that has promises of its own.
  const HANDLES = /^(?:Cache|FileSystem\w+)$/;

  const state = { requestsOut: 0, listening: 0, messageAt: -Infinity, sharedScripts: [] };
  const [followed, awaited] = [new WeakSet(), new WeakSet()];

  const awaitPromise = (promise, timeouts) => {
    if (!(promise instanceof Promise)) return;
    const done = expect(promise, timeouts);
    promise.then((answer) => (HANDLES.test(answer?.[Symbol.toStringTag]) && follow(answer), done()), done);
  };
  const awaitEvent = (source, ...names) => {
    if (awaited.has(source)) return;
    awaited.add(source);
    const done = expect(source);
    for (const name of names) source.addEventListener(name, () => (awaited.delete(source), done()), { once: true });
  };
  // Has every promise that a method of this kind of object returns waited for.
  const follow = (object, timeouts) => {
    const prototype = object && Object.getPrototypeOf(object);
    if (!prototype || followed.has(prototype)) return;
    followed.add(prototype);
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (typeof value === "function" && name !== "constructor") after(prototype, name, (result) => awaitPromise(result, timeouts));
    }
  };
  // Most pages use none of these APIs, and to touch one costs time. So each is followed once the page has asked for it.
  const onRead = (owner, name, then) => {
    const property = Object.getOwnPropertyDescriptor(owner, name);
    if (!property?.get) return;
    after(property, "get", then);
    Object.defineProperty(owner, name, property);
  };
  const once = (prepare) => (object) => object && !followed.has(object) && (followed.add(object), prepare(object));

  for (const name of ["caches", "cookieStore", "scheduler"]) onRead(window, name, (api) => follow(api));
  for (const name of ["storage", "permissions", "mediaDevices", "userAgentData"]) onRead(Navigator.prototype, name, (api) => follow(api));
  onRead(Crypto.prototype, "subtle", (api) => follow(api));
  const asyncMethods = [
    [Response.prototype, "json text arrayBuffer bytes blob formData"],
    [Blob.prototype, "text arrayBuffer bytes"],
    [WebAssembly, "instantiate instantiateStreaming compile compileStreaming"],
  ];
  for (const [owner, names] of asyncMethods) for (const name of names.split(" ")) after(owner, name, (promise) => awaitPromise(promise));
  for (const name of ["readAsText", "readAsArrayBuffer", "readAsDataURL"]) after(FileReader.prototype, name, (_, reader) => awaitEvent(reader, "loadend"));

  onRead(window, "indexedDB", once(() => {
    for (const name of ["open", "deleteDatabase"]) after(IDBFactory.prototype, name, (request) => awaitEvent(request, "success", "error"));
    after(IDBFactory.prototype, "databases", (promise) => awaitPromise(promise));
    after(IDBDatabase.prototype, "transaction", (transaction) => awaitEvent(transaction, "complete", "abort"));
  }));
  onRead(Navigator.prototype, "serviceWorker", once((workers) => {
    follow(workers, SERVICE_WORKER);
    onRead(ServiceWorkerContainer.prototype, "ready", (promise) => awaitPromise(promise, SERVICE_WORKER));
    // A new worker is of use only once it is active, which reading `ready` waits for.
    after(ServiceWorkerContainer.prototype, "register", (promise) => promise.then(() => void workers.ready, () => {}));
    let hear;
    after(ServiceWorker.prototype, "postMessage", () => {
      workers.addEventListener("message", (hear ??= listen({ streams: false })));
      awaitEvent(workers, "message");
    });
  }));
  // A lock may be held for good, so only the waits for it to be granted and to be released count.
  onRead(Navigator.prototype, "locks", once(() => {
    wrap(LockManager.prototype, "request", (target, self, given) => {
      const [granted, holder] = [expect({}), given.pop()];
      const hold = async (lock) => {
        granted();
        try {
          return await holder(lock);
        } finally {
          awaitPromise(released);
        }
      };
      const released = Reflect.apply(target, self, [...given, hold]);
      return released.finally(granted);
    });
  }));

  // Returns the function to call for each event of a new socket, stream or worker.
  const listen = ({ streams, expectsMore = () => false }) => {
    const opened = now();
    let endWait;
    state.listening++;
    return ({ type }) => {
      endWait?.();
      if (type !== "message") return;
      if (streams) state.messageAt = now();
      if (now() - opened < HANDSHAKE) endWait = expect({}, expectsMore() ? NEXT_MESSAGE.expected : NEXT_MESSAGE.usual);
    };
  };
  // How many more messages each worker has been sent than it has answered.
  const owed = new WeakMap();
  const owe = (worker, more) => owed.set(worker, Math.max(0, (owed.get(worker) ?? 0) + more)).get(worker);
  const drivesPage = ({ url, protocol }) => new URL(url).hostname === location.hostname && !RELOADER.test(`${url} ${protocol}`);
  const expectsMore = { WebSocket: drivesPage, EventSource: () => false, Worker: (worker) => owe(worker, -1) > 0 };
  for (const name of Object.keys(expectsMore)) {
    window[name] = new Proxy(window[name], {
      construct(target, given, subclass) {
        const source = Reflect.construct(target, given, subclass);
        const hear = listen({ streams: name !== "Worker", expectsMore: () => expectsMore[name](source) });
        for (const type of ["message", "error", "close"]) source.addEventListener(type, hear);
        awaitEvent(source, "message", "error", "close");
        return source;
      },
    });
  }
  // A shared worker's script is requested by the page and never reported to it as loaded.
  if (window.SharedWorker) {
    window.SharedWorker = new Proxy(SharedWorker, {
      construct(target, given, subclass) {
        const worker = Reflect.construct(target, given, subclass);
        state.sharedScripts.push(URL.parse(given[0], document.baseURI)?.href);
        awaitEvent(worker.port, "message");
        return worker;
      },
    });
  }
  after(Worker.prototype, "postMessage", (_, worker) => (owe(worker, 1), awaitEvent(worker, "message", "error")));
  after(WebSocket.prototype, "send", (_, socket) => awaitEvent(socket, "message", "close"));

  // An event stream may never end, so it is not waited for as a request is. A copy of it tells when it speaks.
  const followStream = async (response) => {
    const [reader, hear, first] = [response.clone().body.getReader(), listen({ streams: true }), expect({})];
    while (!(await reader.read().catch(() => ({ done: true }))).done) first(), hear({ type: "message" });
    first(), hear({ type: "close" });
  };
  const noteResponse = (response) => {
    if (response.headers.get("content-type")?.startsWith("text/event-stream") && response.body) followStream(response);
    return response;
  };
  const startRequest = () => (state.requestsOut++, () => void state.requestsOut--);
  // Through a second promise, so that a failure which the page does not handle is still reported to it as such.
  wrap(window, "fetch", (target, self, given) => Reflect.apply(target, self, given).then(noteResponse).finally(startRequest()));
  after(XMLHttpRequest.prototype, "send", (_, request) => {
    if (request.readyState !== request.DONE) request.addEventListener("loadend", startRequest(), { once: true });
  });
  return state;
};
