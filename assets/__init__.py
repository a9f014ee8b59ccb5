"""Scenes, lessons, the sample log and the page's scripts."""
