from c7xsim.fixing.search.budget import fix_budget as allowed_changes  # noqa: F401  FORWARD
