// Usage: node snapshot.mjs PYODIDE_DIRECTORY STDLIB_ARCHIVE < checker.zip > snapshot
// Restoring the interpreter's memory takes a fraction of the time of starting it and importing the checker.
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";

const [directory, stdLibURL] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${directory}/pyodide.mjs`));
// Without column numbers for tracebacks, the download is smaller.
const pyodide = await loadPyodide({ _makeSnapshot: true, stdLibURL, env: { PYTHONNODEBUGRANGES: "1" } });
pyodide.FS.writeFile("/checker.zip", await buffer(process.stdin));
pyodide.runPython(`
import sys

sys.path.insert(0, "/checker.zip")
from derivations.publish.playground.preload import prepare_snapshot
from derivations.publish.playground.session import handle_request

prepare_snapshot()
`);
process.stdout.write(gzipSync(pyodide.makeMemorySnapshot(), { level: 9 }));
