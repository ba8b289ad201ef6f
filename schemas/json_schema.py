"""The JSON Schema files beside this one. `python -m qads.schemas.json_schema` writes them again."""

import json
from pathlib import Path

from qads.schemas.records import Post, Session


def schema_files() -> dict[Path, str]:
    files = {}
    for model in Session, Post:
        schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}
        files[Path(__file__).with_name(f"{model.__name__.lower()}.schema.json")] = json.dumps(schema, indent=2) + "\n"
    return files


if __name__ == "__main__":
    for path, text in schema_files().items():
        path.write_text(text, encoding="utf-8", newline="\n")
