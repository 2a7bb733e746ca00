"""Gathers results into one evaluation, and refuses those that do not belong together."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from recorder import InputError
from recorder.attempt import RouteInfo, Setup, differences
from recorder.inputs import Input, read_inputs
from scoring.evaluation import Evaluation
from scoring.records import Record
from scoring.results import Result
from scoring.route_list import check_record

_MAY_DIFFER = "seed", "--stop-on", "--official-criteria", "use of SAVE_PATH"
"""The traits in which runs may differ and still be pooled."""


class Pool:
    def __init__(
        self, evaluation: Evaluation, routes: Sequence[RouteInfo] | None, only: Sequence[RouteInfo] | None
    ) -> None:
        self.evaluation = evaluation
        self._given, self._only = (None if each is None else {r.id: r for r in each} for each in (routes, only))
        self._listed = evaluation.routes = self._given if only is None else self._only
        self._first_source: Path | None = None
        self._seen: dict[tuple[str, int], tuple[Record, Path]] = {}
        self.is_narrowed = only is not None
        self.first_repetition = 0
        """What is added to the repetitions of the results that come next."""

    def wants(self, route: str) -> bool:
        return self._only is None or route in self._only

    def admit_setup(self, setup: Setup | None, source: Path) -> None:
        if self._first_source is None:
            self.evaluation.setup, self._first_source = setup, source
        ours, theirs = self._describe(self.evaluation.setup), self._describe(setup)
        for aspect, (first, second) in differences(ours, theirs).items():
            raise InputError(
                f"{self._first_source} and {source} differ in their {aspect} "
                f"({first} against {second}); score them separately"
            )

    def admit_route(self, route: str, source: Path, fingerprint: str | None = None) -> None:
        if self._given is None:
            return
        if route not in self._given:
            raise InputError(f"{source}: route {route} is not in the route file; to score only its routes, give --only")
        if fingerprint not in (None, self._given[route].fingerprint):
            raise InputError(f"{source}: route {route} is not the same as the one of that id in the route file")

    def is_new(self, record: Record, key: tuple[str, int], source: Path) -> bool:
        """False for a copy of an earlier record. Two different ones for one route cannot both count."""
        first, first_source = self._seen.setdefault(self.shifted(key), (record, source))
        if first != record:
            remedy = "" if first_source == source else "; if they are of different seeds, give --as-repetitions"
            raise InputError(f"{first_source} and {source} hold different results for {record.route_id}{remedy}")
        return first is record

    def shifted(self, key: tuple[str, int]) -> tuple[str, int]:
        return key[0], key[1] + self.first_repetition

    def add(self, results: list[Result]) -> None:
        """Takes one drive's result under each rule set."""
        route, repetition = self.shifted((results[0].route, results[0].repetition))
        if listed := self._listed and self._listed[route]:
            check_record(results[0].record, listed, results[0].source)
            results = [replace(each, scenario_type=next(iter(listed.scenario_types), None)) for each in results]
        for rules, result in zip(self.evaluation.rule_sets, results, strict=True):
            self.evaluation.results[rules.name].append(result.as_repetition(repetition))
        self.evaluation.repetitions = max(self.evaluation.repetitions, repetition + 1)

    def _describe(self, setup: Setup | None) -> dict[str, object]:
        if setup is None:
            return {"server": "unknown"}
        return {
            **{name: value for name, value in setup.traits().items() if name not in _MAY_DIFFER},
            # Given a route file, each route is checked against it, so shards may come from files of their own.
            "route set": setup.route_set if self._given is None else "given",
        }


def check_inputs(runs: Sequence[Path]) -> None:
    """Shards may come from hosts with other versions of a library, but not from other weights or code."""
    first: dict[str, tuple[Input, Path]] = {}
    for run in runs if len(runs) > 1 else ():
        for name, used in read_inputs(run).items():
            earlier, earlier_run = first.setdefault(name, (used, run))
            if used.digest != earlier.digest and used.kind != "library":
                raise InputError(f"{earlier_run} and {run} differ in their {name}; score them separately")
