"""All models of the log share the base class and the field types that are defined here."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, GetCoreSchemaHandler

FORMAT_VERSION = 1
"""Logs are written in this version of the format, and no other is read."""


def _known_version(version: int) -> int:
    if version != FORMAT_VERSION:
        raise ValueError(f"this Tachograph reads log format {FORMAT_VERSION}; upgrade it to read a later one")
    return version


FormatVersion = Annotated[int, AfterValidator(_known_version)]

Whole = Annotated[int, Field(ge=-(2**53), le=2**53)]
"""Scoring holds every number as a double, which is exact for whole numbers in this range."""


def encodable(text: str) -> str:
    """Spells out the bytes of a file name that is not UTF-8, which JSON cannot hold."""
    return text.encode(errors="backslashreplace").decode()


Text = Annotated[str, BeforeValidator(lambda value: encodable(value) if isinstance(value, str) else value)]
"""A string that may quote a file name, and is made safe for JSON."""

Vector = tuple[float, float, float]
"""A vector has x, y and z in CARLA's left-handed world frame: x forward, y right, z up."""


def _stop_at_first_error(schema: Any) -> None:
    """Makes every collection in a schema fail fast. A million wrong items would fill the memory with errors."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "dict"):
            schema["fail_fast"] = True
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            _stop_at_first_error(part)


class LogModel(BaseModel):
    """A model of the log is immutable, ignores unknown fields, and refuses NaN, which JSON cannot hold."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler) -> Any:
        schema = handler(source)
        _stop_at_first_error(schema)
        return schema
