// Usage: node compile.mjs PYODIDE_DIRECTORY OPTIMIZE < sources.zip > bytecode.zip
// Bytecode is specific to a Python version, so Pyodide's own interpreter has to compile it.
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const [directory, optimize] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${directory}/pyodide.mjs`));
const pyodide = await loadPyodide();
pyodide.FS.writeFile("sources.zip", await buffer(process.stdin));
pyodide.runPython(`
import importlib.util, marshal, warnings, zipfile

warnings.simplefilter("ignore", SyntaxWarning)

# The flags mark a hash-based .pyc that is not checked against its source (PEP 552).
header = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
with zipfile.ZipFile("sources.zip") as sources, zipfile.ZipFile("bytecode.zip", "w") as output:
    for name in sources.namelist():
        content = sources.read(name)
        if name.endswith(".py"):
            code = compile(content, name, "exec", dont_inherit=True, optimize=${Number(optimize)})
            name, content = name + "c", header + marshal.dumps(code)
        output.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
`);
process.stdout.write(pyodide.FS.readFile("bytecode.zip"));
