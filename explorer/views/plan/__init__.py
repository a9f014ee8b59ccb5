"""The Plan tab: where should the anchors go?"""
