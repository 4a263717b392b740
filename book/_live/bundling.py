"""Bundles CodeMirror into one module, from the npm packages that ``codemirror/package-lock.json`` pins.

After changing a version in ``package.json``, run this in that folder, so that the lock names no registry::

    npm install --package-lock-only --omit-lockfile-registry-resolved
"""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path

from .assets import HERE, cached, run_program

__all__ = ["codemirror", "codemirror_licences"]

_SOURCES = [HERE / "codemirror" / name for name in ("index.js", "package.json", "package-lock.json")]


def _bundle(folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        for source in _SOURCES:
            shutil.copy(source, scratch)
        run_program("npm", "ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund", cwd=scratch)
        options = ["--bundle", "--minify", "--format=esm", f"--outfile={folder / 'codemirror.js'}"]
        run_program(scratch / "node_modules/.bin/esbuild", "index.js", *options, cwd=scratch)
        locked = json.loads((scratch / "package-lock.json").read_bytes())["packages"]
        licences = {
            path.removeprefix("node_modules/"): (scratch / path / "LICENSE").read_text(encoding="utf-8")
            for path, package in locked.items()
            if path and not package.get("dev")
        }
    (folder / "licences.json").write_text(json.dumps(licences))


def codemirror() -> Path:
    """The bundle, made again only when this recipe changes."""
    recipe = b"".join(file.read_bytes() for file in (Path(__file__), *_SOURCES))
    return cached(f"codemirror-{hashlib.sha256(recipe).hexdigest()[:12]}", _bundle) / "codemirror.js"


def codemirror_licences() -> dict[str, str]:
    """The licence of each package that the bundle is made from."""
    return dict(json.loads(codemirror().with_name("licences.json").read_bytes()))
