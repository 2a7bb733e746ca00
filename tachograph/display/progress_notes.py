"""An unfinished run's estimate, and its decision against a baseline, in words."""

from scoring.statistics.estimate import Decision, Estimate


def estimate_note(rules: str, found: Estimate) -> str:
    return f"Estimate of the full run under {rules}, from its first {found.drives} drives, with 95 % intervals: {found}"


def decision_note(baseline: object, found: Decision | None) -> str:
    if found is None:
        return f"No difference from {baseline} is shown."
    side = "better" if found.difference > 0 else "worse"
    return f"This run is {side} than {baseline}: {found.difference:+.1f} points on its first {found.routes} routes."
