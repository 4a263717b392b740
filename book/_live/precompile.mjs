// node precompile.mjs PYODIDE_FOLDER WHEEL...
// Writes python_stdlib.zip and packages.zip as bytecode, so that no reader's browser has to compile them.
// Only Pyodide's own Python can make its bytecode, hence Node.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, ...wheels] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(folder, "pyodide.mjs")));
const python = await loadPyodide();

const repack = python.runPython(`
import importlib.util, io, marshal, re, zipfile

UNUSED = re.compile(
    r"(^|/)(tests|f2py|include|_examples|_pyinstaller|__pyinstaller|labextension|nbextension)/"
    r"|^(pydoc_data|xmlrpc|wsgiref|_pyrepl|numpy/testing)/|[.]data/|/RECORD$|/licenses/|[.](pyi|pxd|a)$|/$"
)
HEADER = importlib.util.MAGIC_NUMBER + bytes(12)  # the rest dates a source file, and there is none

def repack(archives):
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as packed:
        for archive in archives:
            source = zipfile.ZipFile(io.BytesIO(archive.to_bytes()))
            for name in source.namelist():
                if UNUSED.search(name):
                    continue
                data = source.read(name)
                if name.endswith(".py"):
                    name, data = name + "c", HEADER + marshal.dumps(compile(data, name, "exec"))
                packed.writestr(name, data)
    return result.getvalue()

repack
`);

const write = (name, files) => writeFileSync(name, repack(files.map((file) => new Uint8Array(readFileSync(file)))).toJs());
write("python_stdlib.zip", [join(folder, "python_stdlib.zip")]);
write("packages.zip", wheels);
