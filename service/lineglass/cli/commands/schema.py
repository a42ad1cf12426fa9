def command() -> None:
    """Print the JSON Schema of a published result."""
    import json

    from lineglass.station.result_schema import result_schema

    print(json.dumps(result_schema(), indent=2, ensure_ascii=False))
