"""Everything that can raise a finding, besides the operator rules."""
