"""The only code that reaches into Bokeh, Panel and Tornado. A test fails when what it relies on moves."""

from functools import cache
from typing import Any

from bokeh.core.has_props import HasProps
from bokeh.core.property.descriptors import PropertyDescriptor
from bokeh.server.urls import per_app_patterns
from bokeh.server.views.doc_handler import DocHandler as BokehDocHandler
from panel import config
from panel.io import document, server
from panel.io.server import DocHandler
from panel.reactive import ReactiveCustomBase, Syncable
from tornado import netutil
from tornado.websocket import WebSocketHandler

_PLAIN = (type(None), bool, int, float, str)


def answer_promptly() -> None:
    Syncable._debounce = 5  # ms that a widget's change waits; the live loop already drops what it cannot keep up with
    accept = WebSocketHandler.get_websocket_protocol

    def without_nagle(handler: WebSocketHandler) -> object:
        # A Bokeh message is several small writes, and Nagle's algorithm would hold the later ones for 40 ms.
        handler.request.connection.stream.set_nodelay(True)  # type: ignore[union-attr]
        return accept(handler)

    WebSocketHandler.get_websocket_protocol = without_nagle  # type: ignore[assignment,method-assign]


def send_every_message() -> None:
    """Panel 1.9 strands a message that is queued while an earlier one is being written, until the next is sent."""
    if not hasattr(document, "_WRITE_MSGS"):
        return
    dispatch = document._dispatch_msgs

    async def dispatch_all(page: Any) -> None:
        if page in document._WRITE_MSGS:
            document._WRITE_BLOCK[page] = True
        await dispatch(page)

    document._dispatch_msgs = dispatch_all


def remember_defaults() -> None:
    """Bokeh works out and validates a property's default on every read: a fifth of the cost of building a page."""
    overridden = cache(vars(HasProps)["_overridden_defaults"].__func__)
    HasProps._overridden_defaults = classmethod(overridden)  # type: ignore[assignment,arg-type,method-assign]
    # Bokeh's own builds an AttributeError for each model that has no theme.
    HasProps.themed_values = lambda self: vars(self).get("__themed_values__")  # type: ignore[method-assign]
    work_out = PropertyDescriptor._get_default
    known: dict[tuple[type, str], Any] = {}

    def default(descriptor: PropertyDescriptor, model: HasProps) -> Any:
        key = type(model), descriptor.name
        if descriptor.name in (model.themed_values() or ()):
            return work_out(descriptor, model)
        if key in known:
            return known[key]
        value = work_out(descriptor, model)
        if type(value) in _PLAIN and not descriptor.has_unstable_default(model):
            known[key] = value
        return value

    PropertyDescriptor._get_default = default


def skip_needless_searches() -> None:
    """Panel searches all that a component holds, on each change, to tag models for a feature that is not used here."""
    ReactiveCustomBase._patch_datamodel_ref = classmethod(lambda *_arguments, **_options: None)


class _FrontPage(DocHandler):
    async def get(self, *arguments: Any, **options: Any) -> None:
        await self.get_session()  # Panel keeps the first session for ever, so it must be no visitor's
        await super().get(*arguments, **options)

    async def get_session(self) -> Any:
        returning = "bokeh-session-id" in self.request.arguments
        return await (BokehDocHandler.get_session(self) if returning else super().get_session())


def build_pages_once(workers: int) -> None:
    """Send the HTML at once. A lone worker builds the page meanwhile; of several, the one that gets its socket does."""
    netutil._DEFAULT_BACKLOG = 1  # connections accepted at a time; or one worker takes a whole class that joins at once
    gather = server.bundle_resources
    bundles: dict[str, Any] = {}  # the HTML's scripts and styles are the same for every visitor

    def gather_once(roots: Any, resources: Any) -> Any:
        return bundles.get(resources.root_url) or bundles.setdefault(resources.root_url, gather(roots, resources))

    server.bundle_resources = gather_once
    config.reuse_sessions = "warm" if workers == 1 else True
    config.session_key_func = lambda _request: "page"
    per_app_patterns[:] = [(path, _FrontPage if each is DocHandler else each) for path, each in per_app_patterns]
