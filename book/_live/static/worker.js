// Python lives here, off the page's thread, so no computation can freeze the page.
import { get, locate } from "./files.js";

async function boot() {
  const archive = async (path) => (await get(path)).arrayBuffer();
  const [python, packages, engine] = await Promise.all([
    import(locate("vendor/pyodide.mjs")).then(({ loadPyodide }) => loadPyodide()),
    archive("vendor/packages.zip"),
    archive("engine.zip"),
    // Pyodide waits for ever if one of these is missing.
    get("vendor/pyodide.asm.wasm", { method: "HEAD" }),
    get("vendor/python_stdlib.zip", { method: "HEAD" }),
  ]);
  for (const files of [packages, engine]) python.unpackArchive(files, "zip", { extractDir: python.runPython("import site; site.getsitepackages()[0]") });

  function post(text, bytes) {
    const buffers = bytes.toJs({ create_pyproxies: false }).map((array) => array.buffer);
    postMessage({ text, buffers }, buffers);
  }
  return python.runPython(`
from bridge import Bridge

def connect(post):
    bridge = Bridge(post)
    return lambda text, buffers: bridge.receive(text, [buffer.to_bytes() for buffer in buffers])

connect`)(post);
}

const report = (error) => postMessage({ crash: String(error.message).trim().split("\n").pop() });
const booted = boot();
booted.catch(report);
onmessage = ({ data }) => booted.then((receive) => receive(data.text, data.buffers)).catch(report);
