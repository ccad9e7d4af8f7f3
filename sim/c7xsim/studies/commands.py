from c7xsim.results.commands import as_words, command_line, options_between  # noqa: F401  FORWARD
