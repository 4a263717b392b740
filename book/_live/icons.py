"""Cuts the theme's icon script, which is 1.5 MB, down to the icons that the site names."""

import re
from importlib.resources import files
from pathlib import Path

__all__ = ["trim_icons"]

_SCRIPT = "scripts/fontawesome.js"
# name: [width, height, [other names], "code point", "outline"]
_ICON = re.compile(r'(?<=[{,])"?([\w-]+)"?:\[\d+,\d+,\[([^\]]*)\],"\w+","[^"]*"\],?')


def trim_icons(site: Path) -> None:
    """Rewrite the script in a built site."""
    users = [*site.rglob("*.html"), *(site / "_static/scripts").glob("*-theme.js")]
    used = {name for file in users for name in re.findall(r"\bfa-([\w-]+)", file.read_text(encoding="utf-8"))}

    def keep(icon: re.Match[str]) -> str:
        return icon[0] if used & {icon[1], *icon[2].replace('"', "").split(",")} else ""

    whole = files("pydata_sphinx_theme") / "theme/pydata_sphinx_theme/static" / _SCRIPT
    (site / "_static" / _SCRIPT).write_text(
        _ICON.sub(keep, whole.read_text(encoding="utf-8")), encoding="utf-8"
    )
