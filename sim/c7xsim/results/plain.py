from c7xsim.results.answer import as_plain, overrides_cell, overrides_text  # noqa: F401  FORWARD
