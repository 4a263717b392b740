// Python lives here, off the page's thread, so no computation can freeze the page.
import { FIRST_BYTES, get, locate } from "./files.js";
import { startInterpreter } from "./interpreter.js";

const LATER = { sympy: "Loading SymPy…", library: "Loading more of Python’s library…" };

const tell = (progress) => postMessage({ progress });

/** Count the bytes of every download, Pyodide's own too. It would wait for ever for a file that is missing. */
function watchDownloads(fail) {
  const fetchFile = fetch;
  let [arrived, told] = [0, 0];
  async function count(body) {
    for (let reader = body.getReader(), part; !(part = await reader.read()).done; ) {
      const percent = Math.floor((100 * (arrived += part.value.length)) / FIRST_BYTES);
      if (told !== (told = percent)) tell(percent < 100 ? { text: `Fetching Python: ${percent}%`, share: percent / 100 } : { text: "Starting Python…" });
    }
  }
  self.fetch = async (address, options) => {
    const response = await fetchFile(address, options).catch((error) => (fail(error), Promise.reject(error)));
    if (response.ok) count(response.clone().body).catch(fail);
    else fail(new Error(`${response.url.split("/").pop()}: ${response.status}`));
    return response;
  };
  return () => (self.fetch = fetchFile);
}

/** An import cannot wait for a promise, so this request blocks, as only a worker's may. */
function fetchPack(name) {
  const request = Object.assign(new XMLHttpRequest(), { responseType: "arraybuffer" });
  tell({ text: LATER[name] });
  try {
    request.open("GET", locate(`vendor/${name}.pack`), false);
    request.send();
  } catch {
    // the status says so
  }
  return request.status === 200 ? request.response : undefined;
}

async function boot() {
  tell({ text: "Fetching Python…", share: 0 });
  const unwatch = watchDownloads(report);
  const archive = async (path) => (await get(path)).arrayBuffer();
  const [python, engine, ...packs] = await Promise.all([
    startInterpreter(),
    ...["engine.zip", "engine.pack", "vendor/packages.pack"].map(archive),
  ]);
  unwatch();
  python.unpackArchive(engine, "zip", { extractDir: python.runPython("import site; site.getsitepackages()[0]") });

  function post(text, bytes) {
    const buffers = bytes.toJs({ create_pyproxies: false }).map((array) => array.buffer);
    postMessage({ text, buffers }, buffers);
  }
  return python.runPython(`
def connect(post, packs, fetch):
    import gc
    gc.disable()  # until the bridge has started: imports make little garbage
    from book._live.ondemand import import_on_demand, install
    for pack in packs:
        install(pack)
    import_on_demand(fetch)
    from book._live.bridge import Bridge
    bridge = Bridge(post)
    return lambda text, buffers: bridge.receive(text, [buffer.to_bytes() for buffer in buffers])

connect`)(post, packs, fetchPack);
}

const report = (error) => postMessage({ crash: String(error.message).trim().split("\n").pop() });
const booted = boot();
booted.catch(report);
onmessage = ({ data }) => booted.then((receive) => receive(data.text, data.buffers)).catch(report);
