// Runs the checker under Pyodide. Each request gets one {reply} or {error}, after any number of {loading}.
const RUNTIME_URL = new URL("../runtime/", import.meta.url);

async function fetchFile(name) {
  const response = await fetch(new URL(name, RUNTIME_URL));
  if (response.status === 404) {
    throw new Error("This copy of the site lacks the checker's runtime. Building that needs Node.js and npm.");
  }
  if (!response.ok) throw new Error(`${name} could not be loaded: HTTP status ${response.status}.`);
  return response;
}

async function fetchSnapshot() {
  const { body } = await fetchFile("checker.snapshot");
  return new Response(body.pipeThrough(new DecompressionStream("gzip"))).bytes();
}

async function startPyodide(snapshot) {
  const { loadPyodide } = await import(new URL("pyodide.mjs", RUNTIME_URL));
  const { default: createModule } = await import(new URL("pyodide.asm.mjs", RUNTIME_URL));
  // Pyodide cannot restore a snapshot that is larger than its initial memory.
  async function createPyodideModule(settings) {
    const module = await createModule(settings);
    module.growMemory((await snapshot).length);
    return module;
  }
  // The snapshot holds the modules in use, so the standard library starts as an empty file.
  return loadPyodide({ _loadSnapshot: snapshot, createPyodideModule, indexURL: RUNTIME_URL.href, stdLibURL: "data:," });
}

async function startChecker() {
  postMessage({ loading: "Downloading the checker…" });
  const snapshot = fetchSnapshot();
  const modules = Promise.all([startPyodide(snapshot), import(new URL("katex.mjs", RUNTIME_URL))]);
  modules.catch(() => {}); // If the runtime is missing, the snapshot's error names the cause.
  await snapshot;
  postMessage({ loading: "Starting the checker…" });
  const [pyodide, { typeset }] = await modules;

  // Python's import statement cannot wait for a promise, so this request is synchronous.
  function downloadArchive(name, path) {
    postMessage({ loading: `Downloading ${name}, which this step needs…` });
    try {
      const request = new XMLHttpRequest();
      request.open("GET", new URL(name, RUNTIME_URL), false);
      request.responseType = "arraybuffer";
      request.send();
      if (request.status !== 200) throw new Error(`HTTP status ${request.status}`);
      pyodide.FS.writeFile(path, new Uint8Array(request.response));
      postMessage({ loading: null });
    } catch (error) {
      postMessage({ error: `${name} could not be loaded: ${error.message}` });
    }
  }

  // Python's `except JsException` does not match KaTeX's errors, so replace each with a plain one.
  function typesetOrThrow(latex, displayMode) {
    try {
      return typeset(latex, displayMode);
    } catch (error) {
      throw new Error(error.message);
    }
  }

  pyodide.registerJsModule("worker", { typeset: typesetOrThrow, downloadArchive });
  return pyodide.globals.get("handle_request");
}

const checker = startChecker();
checker.catch(() => {}); // The first request reports the failure.

onmessage = async ({ data }) => {
  try {
    const handleRequest = await checker;
    postMessage({ loading: null });
    postMessage({ reply: JSON.parse(handleRequest(JSON.stringify(data))) });
  } catch (error) {
    postMessage({ error: error.message.trim().split("\n").at(-1) });
  }
};
