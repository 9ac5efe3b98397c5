"""YAML files that people edit, read into validated models."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from analysis.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path, model: type[Model]) -> Model:
    """Read `path` as `model`, or raise an InputError that names each fault and where it is."""
    try:
        with path.open("rb") as stream:
            return model.model_validate(yaml.load(stream, _Loader))
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read as YAML: {error}") from None
    except ValidationError as error:
        raise InputError("\n".join([f"{path} is not valid:", *map(_describe, error.errors())])) from None


def _describe(fault: ErrorDetails) -> str:
    place = " > ".join(str(key) for key in fault["loc"] if key != "[key]") or "top level"
    if fault["type"] == "extra_forbidden":
        return f"  {place}: unknown key"
    return f"  {place}: {fault['msg'].removeprefix('Value error, ')}"
