"""Keeps the book's widgets live on a static site, by running a page's cells in Pyodide.

At build time ``extension`` has ``record`` run each page's live cells and save their widgets, and ``assets``
gathers Python for the browser. In the browser, ``static/page.js`` shows the saved widgets at once, while
``static/worker.js`` runs the same cells through ``bridge``. Both runs number their widgets alike, so the
saved widgets become the live ones with no redraw. ``addresses`` names every asset for its content.
"""
