"""The entry for `panel serve explorer`."""

from engine import Scenario
from explorer.page import Page

Page(Scenario.load("vbl-paper")).layout.servable(title="rangelab")
