from c7xsim.readers.config import parse_settings  # noqa: F401  FORWARD
