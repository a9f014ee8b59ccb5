"""Figures that the page and the commands share."""
