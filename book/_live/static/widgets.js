// Draws ipywidgets with their own manager, and joins each model to its twin in Python.
import { locate } from "./files.js";
import { bytesOf } from "./stills.js";

const PROTOCOL = { version: "2.1.0" };

const addScript = (path) =>
  new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`${path} is missing`));
    document.head.append(Object.assign(document.createElement("script"), { src: locate(path), onload, onerror }));
  });

async function loadManager() {
  await addScript("vendor/require.js");
  const paths = { "@jupyter-widgets": ".", "@jupyter-widgets/html-manager/dist": "." }; // where it looks for fonts
  requirejs.config({ baseUrl: locate("vendor/"), paths, waitSeconds: 0 });
  await addScript("vendor/libembed-amd.js");
  const loader = (name) => new Promise((resolve, reject) => requirejs([name], resolve, reject));
  const { HTMLManager } = await loader("@jupyter-widgets/html-manager");
  // The theme's icon script would replace elements that the widgets still hold.
  await window.FontAwesome?.dom.i2svg();
  window.FontAwesome?.noAuto();
  // ipywidgets calls MathJax 2 on every label. Labels may hold a reader's text, so they stay as they are.
  if (window.MathJax) MathJax.Hub = { Queue() {} };
  return new HTMLManager({ loader }); // the default loader would fall back on another host
}

/**
 * Make models from the state saved at build time. `send(commId, data, buffers)` takes their changes to Python.
 * Python's answers go to `receive`, in the object that this returns.
 */
export async function loadWidgets(saved, send) {
  const manager = await loadManager();
  const comms = new Map();

  function open(comm_id, data, buffers) {
    const comm = {
      comm_id,
      on_msg: (handler) => (comm.handleMessage = handler),
      on_close: (handler) => (comm.handleClose = handler),
      close() {},
      send(content, callbacks, _metadata, outgoing) {
        const { id, done } = send(comm_id, content, outgoing);
        // A model holds back its changes until it hears this, then sends only the latest: no backlog.
        done.then(() => callbacks?.iopub?.status?.({ content: { execution_state: "idle" } }));
        return id;
      },
    };
    comms.set(comm_id, comm);
    return manager.handle_comm_open(comm, { content: { data }, metadata: PROTOCOL, buffers });
  }

  await Promise.all(
    Object.entries(saved).map(([id, { state, buffers = [] }]) =>
      open(id, { state, buffer_paths: buffers.map(({ path }) => path) }, buffers.map(({ data }) => bytesOf(data).buffer)),
    ),
  );

  return {
    async show(id, element) {
      const view = await manager.create_view(await manager.get_model(id));
      await manager.display_view(view, element);
      await Promise.all(view.children_views?.views ?? []);
      return view;
    },
    async disableControls() {
      for (const id of comms.keys()) {
        const model = await manager.get_model(id);
        if (model.get("_dom_classes")?.includes("sure-control")) model.set_state({ disabled: true });
      }
    },
    async receive({ type, comm_id, data, buffers, request }) {
      const message = { content: { data }, buffers, parent_header: { msg_id: request } };
      if (type === "comm_open") await open(comm_id, data, buffers);
      else if (type === "comm_msg") await comms.get(comm_id)?.handleMessage(message);
      else {
        comms.get(comm_id)?.handleClose(message);
        comms.delete(comm_id);
      }
    },
  };
}
