"""What keeps a page live: the visitor, work off the event loop, and figures that update in one small message."""
