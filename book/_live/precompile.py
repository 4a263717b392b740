"""Packs Python for the browser as bytecode, so that no reader waits for it to compile. It runs in Pyodide.

A page loads at once only the modules that its explorers use. ``ondemand`` fetches the rest on import.
"""

import importlib.util
import io
import json
import marshal
import re
import site
import sys
import types
import zipfile
from collections.abc import Iterable, Mapping

_UNUSED = re.compile(
    r"(^|/)(tests|f2py|include|_examples|_pyinstaller|__pyinstaller|labextension|nbextension|benchmarks)/"
    r"|^(pydoc_data|xmlrpc|wsgiref|_pyrepl|numpy/testing)/|[.]data/|/RECORD$|/licenses/|[.](pyi|pxd|a)$|/$"
    r"|^IPython/(?!lib/pretty[.]py$)"
)
# These, and whatever they import, load with the page. One that is left out only makes the page slower.
_AT_ONCE = """
    numpy numpy.ma numpy.random numpy.typing lark ipywidgets anywidget comm IPython.lib.pretty
    ast bisect compression.zstd dataclasses decimal difflib dis encodings.cp437 fractions heapq html
    importlib.metadata json linecache logging pathlib pkgutil random shutil textwrap traceback zipfile
"""
_SYMPY = ("sympy", "mpmath")
_UNCHECKED = importlib.util.MAGIC_NUMBER + bytes([1]) + bytes(11)  # no source is to be compared with it

Files = dict[str, bytes]


def _read(archives: Iterable[str]) -> Files:
    files: Files = {}
    for path in archives:
        with zipfile.ZipFile(path) as archive:
            files |= {name: archive.read(name) for name in archive.namelist() if not _UNUSED.search(name)}
    return files


def _bytecode(name: str, source: bytes, optimize: int = 0) -> bytes:
    return _UNCHECKED + marshal.dumps(compile(source, name, "exec", dont_inherit=True, optimize=optimize))


def _zip(files: Mapping[str, bytes]) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 9)  # undated, so it repeats
    return result.getvalue()


def _pack(files: Files, level: int = 19) -> bytes:
    """What ``ondemand.install`` reads. Compressed as a whole, the files take a third less than in a zip."""
    zstd = importlib.import_module("compression.zstd")
    return bytes(zstd.compress(marshal.dumps(files, 2), level))


def _module(name: str) -> str | None:
    """The module that a file holds, if it holds one."""
    stem = name.partition(".")[0].removesuffix("/__init__")
    return stem.replace("/", ".") if name.endswith((".py", ".so")) and ".libs/" not in name else None


def _loaded_at_once(packages: Files) -> set[str]:
    zipfile.ZipFile(io.BytesIO(_zip(packages))).extractall(folder := site.getsitepackages()[0])
    importlib.invalidate_caches()
    ipython = types.ModuleType("IPython")  # as in the bridge
    vars(ipython).update(dict.fromkeys(["get_ipython", "display", "clear_output"], lambda: None))
    vars(ipython).update(InteractiveShell=object, __path__=[f"{folder}/IPython"])
    for name in "IPython", "IPython.display", "IPython.core", "IPython.core.interactiveshell":
        sys.modules[name] = ipython
    for name in _AT_ONCE.split():
        importlib.import_module(name)
    return set(sys.modules)


def vendor(stdlib: str, *wheels: str) -> Files:
    """The standard library and the wheels, split by when they load."""
    packages = _read(wheel for wheel in wheels if not wheel.startswith(_SYMPY))
    loaded, later = _loaded_at_once(packages), {}
    archives: dict[str, Files] = {name: {} for name in ("python_stdlib", "packages", "library", "sympy")}
    for home, files in (
        ("python_stdlib", _read([stdlib])),
        ("packages", packages),
        ("sympy", _read(wheel for wheel in wheels if wheel.startswith(_SYMPY))),
    ):
        for name, data in files.items():
            module, archive = _module(name), home
            if module and module not in loaded:
                archive = "sympy" if home == "sympy" else "library"
                later[module.partition(".")[0] if home == "sympy" else module] = archive
            if name.endswith(".py"):
                # Docstrings are a third of the bytes. SymPy reads some of its own.
                name, data = f"{name}c", _bytecode(name, data, optimize=0 if home == "sympy" else 2)
            archives[archive][name] = data
    archives["packages"]["ondemand.json"] = json.dumps(later).encode()
    first = _zip(archives.pop("python_stdlib"))  # Python starts from this one
    return {"python_stdlib.zip": first} | {f"{name}.pack": _pack(files) for name, files in archives.items()}


def engine(sources: str) -> Files:
    """The book's own Python. Its source stays, for tracebacks and for a reader who asks to see it."""
    files = _read([sources])
    compiled = {
        importlib.util.cache_from_source(name): _bytecode(name, source)
        for name, source in files.items()
        if name.endswith(".py")
    }
    return {"engine.zip": _zip(files), "engine.pack": _pack(compiled, 15)}
