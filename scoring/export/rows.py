"""Results as flat rows, for data frames."""

import os
from pathlib import Path
from typing import Any

from recorder.base import encodable
from scoring.bench2drive.speed import efficiency
from scoring.results import Result


def drive_key(result: Result) -> dict[str, Any]:
    """What says whose drive of which route it was, so that the rows of several runs can stand in one table."""
    setup, source = result.setup, Path(os.path.abspath(result.source))  # noqa: PTH100 - a link's name is the user's
    file = setup.agent_file if setup else None
    return {
        "run": encodable(str(source if source.is_file() else source.parent.parent)),
        "agent": setup and setup.agent,
        "agent_config": file and file.config,
        "agent_fingerprint": file and file.fingerprint,
        "seed": setup and setup.seed,
        "benchmark": setup and setup.benchmark,
        "scenario_source": setup and setup.scenario_source,
        "engine": setup and setup.server.engine,
        "server_version": setup and setup.server.server_version,
        "route_id": result.route,
        "repetition": result.repetition,
    }


def route_row(result: Result) -> dict[str, Any]:
    record = result.record
    return {
        **drive_key(result),
        "rule_set": result.score.rule_set,
        "town": record.town_name,
        "scenario_type": result.scenario_type,
        "weather_id": record.weather_id,
        "status": record.status,
        "success": result.success,
        **record.scores.model_dump(),
        **record.meta.model_dump(),
        "efficiency": efficiency(result.score),
        "comfort": result.comfort and 100 * result.comfort,
        "comfort_corrected": result.corrected_comfort and 100 * result.corrected_comfort,
        **{kind: len(messages) for kind, messages in record.infractions.items()},
        "source": encodable(str(result.source)),
    }
