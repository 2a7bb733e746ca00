"""A route's weather keyframes, and the presets that give a result its weather id."""

import bisect
from collections.abc import Sequence
from pathlib import Path

from recorder.episode_spec import Keyframe
from scenarios.xml import Node, read_xml

PRESET_FILE = "weather.xml"

DEFAULT_WEATHER = {
    "cloudiness": 50.0,
    "precipitation": 0.0,
    "precipitation_deposits": 0.0,
    "wind_intensity": 0.0,
    "sun_azimuth_angle": 0.0,
    "sun_altitude_angle": 70.0,
    "fog_density": 0.0,
    "fog_distance": 0.0,
    "fog_falloff": 0.0,
    "wetness": 0.0,
    "scattering_intensity": 0.0,
    "mie_scattering_scale": 0.0,
    "rayleigh_scattering_scale": 0.0331,
    "dust_storm": 0.0,
}
"""Every field of `carla.WeatherParameters`, with the value it has where a route file gives none."""


_SKIES = (
    ("fog_density", 30, "fog"),
    ("precipitation", 20, "rain"),
    ("precipitation_deposits", 30, "wet"),
    ("cloudiness", 50, "cloudy"),
)
"""The first of these fields that reaches its value gives the weather its name."""


def read_keyframes(route: Node) -> tuple[Keyframe, ...]:
    keyframes = [
        Keyframe(node.number("route_percentage"), DEFAULT_WEATHER | _given(node))
        for node in route.within("weathers", "weather")
    ]
    return tuple(sorted(keyframes, key=lambda keyframe: keyframe.percentage)) or (Keyframe(0, DEFAULT_WEATHER),)


def weather_at(keyframes: Sequence[Keyframe], percentage: float) -> dict[str, float]:
    """The weather at a point of the route: linear between keyframes, and constant beyond the first and the last."""
    index = bisect.bisect_right([keyframe.percentage for keyframe in keyframes], percentage)
    (start, before), (end, after) = keyframes[max(index - 1, 0)], keyframes[min(index, len(keyframes) - 1)]
    share = (percentage - start) / (end - start) if end > start else 0.0
    return {name: value + share * (after[name] - value) for name, value in before.items()}


def is_night(weather: dict[str, float]) -> bool:
    """Dark enough for lamps: by the sun, clouds or fog alone, or by two of them together."""
    altitude = weather["sun_altitude_angle"]
    margins = min(altitude - 15, 165 - altitude), 80 - weather["cloudiness"], 40 - weather["fog_density"]
    return min(margins) < 0 or sum(margin < 10 for margin in margins) >= 2


def weather_kind(weather: dict[str, float]) -> str:
    """In a word or two, such as `night, rain`."""
    altitude = min(weather["sun_altitude_angle"], 180 - weather["sun_altitude_angle"])
    light = "night" if altitude < 0 else "low sun" if altitude <= 20 else "day"
    for name, least, sky in _SKIES:
        if weather[name] >= least:
            return f"{light}, {sky}"
    return f"{light}, clear"


def read_presets(route_file: Path) -> dict[str, dict[str, float]]:
    """The presets by weather id. Empty unless a preset file lies beside the route file."""
    path = route_file.with_name(PRESET_FILE)
    cases = read_xml(path).children("case") if path.exists() else []
    return {case.text("weather_id"): _given(node) for case in cases for node in case.children("weather")[:1]}


def weather_id(weather: dict[str, float], presets: dict[str, dict[str, float]]) -> str | None:
    return next((name for name, preset in presets.items() if preset.items() <= weather.items()), None)


def _given(node: Node) -> dict[str, float]:
    return {name: node.number(name) for name in DEFAULT_WEATHER if name in node.attributes}
