"""What turns the notebooks into a site and a PDF. None of it ships with ``sure_core``."""
