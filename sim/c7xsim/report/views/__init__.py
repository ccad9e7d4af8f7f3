"""Each module is the report of one kind of result: `view` gives its words and tables, and `plots` its plots."""
