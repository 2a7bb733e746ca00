"""Gathers results into one evaluation, and refuses those that do not belong together."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from recorder import InputError
from recorder.attempt import Setup
from recorder.episode_spec import RouteInfo
from recorder.run import route_name
from scoring import conditions
from scoring.conditions import Aspect, Condition, Conditions, Use, differences
from scoring.evaluation import Drive, Evaluation
from scoring.reading.records import Record
from scoring.results import Result, scenario_type_among


class Pool:
    """A pool fills an evaluation. It checks each run, route and drive against the route list and all before it."""

    def __init__(
        self,
        evaluation: Evaluation,
        routes: Sequence[RouteInfo] | None,
        only: Sequence[RouteInfo] | None,
        as_repetitions: bool,
    ) -> None:
        """Begins a pool in which every route must be among `routes`, and those that `only` lacks are left out."""
        self.evaluation = evaluation
        self._given = None if routes is None else {route.id: route for route in routes}
        self._only = None if only is None else {route.id: route for route in only}
        self._as_repetitions = as_repetitions
        self._source_of: dict[Aspect, Path] = {}
        self._values_of: dict[Aspect, list[Condition]] = {}
        self._seen: dict[Drive, tuple[Record | Result, Path]] = {}
        self._own_routes: dict[str, RouteInfo] = {}
        self._first_repetition = 0
        self.is_narrowed = only is not None

    def wants(self, route: str) -> bool:
        """Returns whether the route of that id is to be scored, which only `--only` can deny."""
        return self._only is None or route in self._only

    def begin_repetition(self) -> int:
        """Numbers the repetitions of what is added from now on after all that are there, and returns the first."""
        taken = (*self._seen, *self.evaluation.planned, *self.evaluation.no_result_reasons, *self.evaluation.histories)
        self._first_repetition = max((repetition + 1 for _, repetition in taken), default=0)
        return self._first_repetition

    def shifted(self, drive: Drive) -> Drive:
        """Returns the drive with the number that its repetition has in the evaluation."""
        return drive[0], drive[1] + self._first_repetition

    def admit_setup(
        self, setup: Setup, versions: Sequence[str], source: Path, inputs: Conditions | None = None
    ) -> None:
        """Refuses a run whose conditions are not those of the others."""
        evaluation = self.evaluation
        found = conditions.of_setup(setup, versions) | (inputs or {})
        if self._given is not None:
            # Each route is checked against the given file, so shards may come from files of their own.
            del found[conditions.ROUTE_FILE]
        first = evaluation.setup or setup
        accepted = tuple(dict.fromkeys((*first.accepted_changes, *setup.accepted_changes)))
        self.admit(found, source)
        evaluation.setup = first.model_copy(update={"accepted_changes": accepted})
        evaluation.versions.update(versions)

    def admit(self, found: Conditions, source: Path) -> None:
        """Adds those conditions to the evaluation's, and refuses them if they rule out pooling."""
        if refused := differences(self.evaluation.conditions, found, Use.POOL):
            earlier = self._source_of[refused[0].aspect]
            raise InputError(f"{earlier} and {source} differ in their {refused[0]}; score them separately")
        for aspect, condition in found.items():
            self._source_of.setdefault(aspect, source)
            values = self._values_of.setdefault(aspect, [])
            if not any(condition.agrees_with(value) for value in values):
                values.append(condition)
            self.evaluation.conditions[aspect] = conditions.all_of(values)

    def admit_route_list(self, routes: Sequence[RouteInfo], source: Path) -> None:
        """Takes the routes that a run was to drive."""
        for route in routes:
            if self.wants(route.id):
                self._check_against_route_file(route.id, conditions.of_route(route), source)
                self._own_routes[route.id] = route

    def admit_route(self, route: str, found: Conditions, source: Path) -> None:
        """Refuses a drive that is not of the route file's route of that id."""
        if self._given is not None and route not in self._given:
            raise InputError(f"{source}: route {route} is not in the route file; to score only its routes, give --only")
        self._check_against_route_file(route, found, source)

    def _check_against_route_file(self, route: str, found: Conditions, source: Path) -> None:
        for listed in self._given, self._only:
            if listed is None or route not in listed:
                continue
            if refused := differences(found, conditions.of_route(listed[route]), Use.PAIR):
                raise InputError(
                    f"{source}: route {route} is not the same as the one of that id in the route file: "
                    f"they differ in their {refused[0]}"
                )

    def is_new(self, found: Record | Result, drive: Drive, source: Path) -> bool:
        """Notes a drive's record or result, and returns whether it is the first.

        A copy of the first returns False. A different one is refused, since both cannot count.
        """
        first, first_source = self._seen.setdefault(self.shifted(drive), (found, source))
        if first is found:
            return True
        if first == found or (isinstance(first, Result) and isinstance(found, Result) and first.is_same_drive(found)):
            return False
        problem = f"{first_source} and {source} hold different results for {route_name(*drive)}"
        if first_source == source:
            raise InputError(problem)
        if self._as_repetitions:
            raise InputError(f"{problem}; name each file or folder that is one repetition as a path of its own")
        raise InputError(f"{problem}; if they are of different seeds, give --as-repetitions")

    def add(self, results: list[Result]) -> None:
        """Takes one drive's result under each rule set."""
        route, repetition = self.shifted(results[0].drive)
        self.admit_route(route, results[0].conditions, results[0].source)
        if listed := (self._only or self._given or self._own_routes).get(route):
            results = [replace(each, scenario_type=scenario_type_among(listed.scenario_types)) for each in results]
        for rules, result in zip(self.evaluation.rule_sets, results, strict=True):
            self.evaluation.results[rules.name].append(replace(result, repetition=repetition))

    def close(self) -> None:
        """Settles the route list, once everything has been added."""
        evaluation = self.evaluation
        driven = {route for route, _ in (*self._seen, *evaluation.no_result_reasons)}
        routes = self._given if self._only is None else self._only
        if routes is None and self._own_routes and driven <= self._own_routes.keys():
            routes = self._own_routes
        evaluation.unsupported = {route: why for route, why in evaluation.unsupported.items() if self.wants(route)}
        if routes is not None:
            evaluation.routes = {name: route for name, route in routes.items() if name not in evaluation.unsupported}
        for result in evaluation.main_results:
            evaluation.no_result_reasons.pop(result.drive, None)
