// The page's side of the worker: one request at a time, with a timeout.
const TIMEOUT_SECONDS = 30;

let worker = null;
let queue = Promise.resolve();

// Pyodide has no timer signal, so only terminating the worker can stop a check. The next request restarts it.
function sendRequest(request, onProgress) {
  worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  const { promise, resolve, reject } = Promise.withResolvers();
  let timer;
  function fail(message) {
    worker?.terminate();
    worker = null;
    reject(new Error(message));
  }
  worker.onerror = event => fail(event.message ?? "The checker could not be loaded.");
  worker.onmessage = ({ data }) => {
    clearTimeout(timer);
    if ("error" in data) fail(data.error);
    else if ("reply" in data) resolve(data.reply);
    else if (data.loading) onProgress(data.loading);
    else {
      onProgress("Checking…");
      const message = `Stopped after ${TIMEOUT_SECONDS} seconds, with no verdict. Shorten the text, or install statlearn.`;
      timer = setTimeout(fail, TIMEOUT_SECONDS * 1000, message);
    }
  };
  worker.postMessage(request);
  return promise;
}

/** Return the checker's reply to `request`, once all earlier requests have ended. */
export function requestCheck(request, onProgress = () => {}) {
  const reply = queue.then(() => sendRequest(request, onProgress));
  queue = reply.catch(() => {});
  return reply;
}

/** Show the reply to `getRequest()` in `form`. Calls during a check are merged into one later check. */
export async function updateReport(form, getRequest) {
  const report = form.querySelector(".report");
  function showStatus(state, message) {
    form.dataset.state = state;
    form.querySelector("[role=status]").textContent = message;
    form.querySelector("progress").hidden = state !== "busy";
  }
  if (form.dataset.state === "busy") return;
  showStatus("busy", "Checking…");
  let request, reply;
  do {
    request = getRequest();
    reply = await requestCheck(request, message => showStatus("busy", message)).catch(error => ({
      html: "",
      grade: "failed",
      message: error.message,
    }));
  } while (JSON.stringify(request) !== JSON.stringify(getRequest()));
  report.innerHTML = reply.html; // The checker has escaped the reader's text.
  showStatus(reply.grade ?? "done", reply.message ?? "Report");
}
