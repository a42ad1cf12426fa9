"""The JSON Schema of a result, as the publisher and `--json` give it."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from lineglass.station.result import Result


class _WithoutNone(GenerateJsonSchema):
    """A field that has no value is left out of the JSON, so it is never null and never required."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def field_is_required(self, field: Any, total: bool) -> bool:
        inner = field.get("schema", {})
        return inner.get("type") != "nullable" and super().field_is_required(field, total)

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def result_schema() -> dict[str, Any]:
    schema = Result.model_json_schema(mode="serialization", schema_generator=_WithoutNone)
    return {"$schema": _WithoutNone.schema_dialect, **schema}
