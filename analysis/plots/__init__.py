"""One function per kind of panel, each drawing on the Axes that it is given."""
