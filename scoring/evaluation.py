"""The results of one agent on one list of routes, under some rule sets."""

from dataclasses import dataclass, field, replace

from recorder.attempt import Gap, RouteInfo, Setup
from scoring.results import Result
from scoring.rule_sets import RuleSet


@dataclass
class Evaluation:
    rule_sets: list[RuleSet]
    results: dict[str, list[Result]]
    """The routes' results, by the name of the rule set."""
    routes: dict[str, RouteInfo] | None = None
    """All the routes that were to be driven, by id, if that is known."""
    repetitions: int = 1
    setup: Setup | None = None
    unsupported: dict[str, str] = field(default_factory=dict)
    """By id, why the engine cannot run a route. These are not among `routes`."""
    gaps: dict[tuple[str, int], Gap] = field(default_factory=dict)
    """By route id and repetition, why what was begun has no result."""
    redriven: list[str] = field(default_factory=list)
    """The repetitions of routes on which a crash of the agent was set aside."""
    retried: int = 0
    """How many attempts were lost on routes that then got a result."""
    planned_repetitions: int = 0
    """How many repetitions the run set out to drive, if that is known."""
    order: list[tuple[str, int]] = field(default_factory=list)
    """The route ids and repetitions in the order of driving, if these are the results of one run."""
    native: list[str] = field(default_factory=list)
    """The rule sets under which the routes were driven and first scored. Result files may fit several."""
    is_imported: bool = False
    """Whether the results come from result files, which hold no ticks."""
    notices: list[str] = field(default_factory=list)

    @property
    def main_rules(self) -> RuleSet:
        """The rule set to show where there is room for one: its own, or else the last that was asked for."""
        return next((rules for rules in self.rule_sets if rules.name in self.native), self.rule_sets[-1])

    def is_converted(self, rules: RuleSet) -> bool:
        return self.is_imported and (rules.base or rules).name not in self.native

    def route_ids(self) -> list[str]:
        """The denominator of the scores: the route list, or else every route that was found."""
        if self.routes is not None:
            return list(self.routes)
        found = (result.route for results in self.results.values() for result in results)
        return list(dict.fromkeys([*found, *(route for route, _ in self.gaps)]))

    def without_result(self) -> list[tuple[str, int]]:
        """The route id and repetition of everything that should have a result, and has none."""
        found = {(result.route, result.repetition) for results in self.results.values() for result in results}
        repetitions = sorted({*range(self.planned_repetitions), *(n for _, n in (*found, *self.gaps))}) or [0]
        if self.setup and self.setup.collection:
            repetitions = [0]
        return [(route, n) for route in self.route_ids() for n in repetitions if (route, n) not in found]

    def only(self, route: str) -> "Evaluation":
        results = {name: [r for r in found if r.route == route] for name, found in self.results.items()}
        unsupported = {route: self.unsupported[route]} if route in self.unsupported else {}
        gaps = {key: gap for key, gap in self.gaps.items() if key[0] == route}
        return replace(self, results=results, routes=None, unsupported=unsupported, gaps=gaps)
