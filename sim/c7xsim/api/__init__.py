"""The public functions. Each mirrors a command, and imports its own machinery: imports are most of a run's time."""

from c7xsim.report.presenter import Reports
from c7xsim.results.answer import Answer

Answer.presenter = Reports()
