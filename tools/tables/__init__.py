"""The generated tables of the docs. `<!-- table MODULE.FUNCTION -->` is filled by that function."""
