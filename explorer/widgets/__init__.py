"""Small components that Panel lacks. All of them show text as text."""

# All at once: Panel describes a component that is defined after a page has loaded to that one page only.
from explorer.widgets import bridge, image_chooser, sliders, table, toolbar, upload  # noqa: F401
