"""The tabs, in order. Each is imported and built when it is first opened."""

from typing import NamedTuple


class Tab(NamedTuple):
    label: str
    view: str  # "module:class" below explorer.views


TABS = {
    "explore": Tab("Explore", "explore.view:Explore"),
    "inside-vbl": Tab("Inside VBL", "inside_vbl.view:InsideVbl"),
    "bootstraps": Tab("Bootstraps", "bootstraps.view:Bootstraps"),
    "your-data": Tab("Your data", "your_data.view:YourData"),
    "plan": Tab("Plan", "plan.view:Plan"),
    "lessons": Tab("Lessons", "explore.view:Explore"),  # with the lesson in the sidebar
}
