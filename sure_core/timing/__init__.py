"""When values fire: schedules, flux, legality and liveness."""

from sure_core.timing.legality import DependenceViolation, FluxViolation, Refusal
from sure_core.timing.report import Report, analyse
from sure_core.timing.schedules import Free, Linear, PerEquation, Schedule, ScheduleLike, as_schedule

__all__ = [
    "DependenceViolation", "FluxViolation", "Free", "Linear", "PerEquation", "Refusal", "Report",
    "Schedule", "ScheduleLike", "analyse", "as_schedule",
]  # fmt: skip
