"""Reading logs as people have them.

Bytes become rows (`sources`, `workbooks`), rows a table whose columns have roles (`tables`, `headings`), and cells
numbers, names and times (`numbers`, `names`, `times`). `measurements`, `positions` and `truth` read the three kinds
of file; `fixes` and `bursts` group the ranges; `units` and `movement` check them against the anchors;
`measured` joins it all.
"""
