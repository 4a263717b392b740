"""Takes scenes to a drawing in the browser, with no widget between."""

import base64

from sure_core.views.painters.flatten import pack

RECEIVED = "(sent) => ({...sent, arrays: Uint8Array.from(atob(sent.arrays), (c) => c.charCodeAt(0))})"


def sent(scenes):
    packed = pack(scenes)
    return packed | {"arrays": base64.b64encode(packed["arrays"]).decode()}
