"""When values fire: schedules, flux, legality, liveness and eviction."""

from sure_core.timing.eviction import Eviction, evict, run_evicting
from sure_core.timing.report import DependenceViolation, FluxViolation, Refusal, Report, analyse
from sure_core.timing.schedules import Free, Linear, PerEquation, Schedule, ScheduleLike, as_schedule

__all__ = [
    "DependenceViolation", "Eviction", "FluxViolation", "Free", "Linear", "PerEquation", "Refusal", "Report",
    "Schedule", "ScheduleLike", "analyse", "as_schedule", "evict", "run_evicting",
]  # fmt: skip
