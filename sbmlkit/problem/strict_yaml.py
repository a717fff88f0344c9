"""YAML files in, within limits and without the forms that hide mistakes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from sbmlkit.errors import InputError, require
from sbmlkit.tables.files import read_text

MAX_YAML_BYTES = 2**20
MAX_YAML_DEPTH = 50


def read_yaml(path: Path) -> Mapping[str, Any]:
    text = read_text(path, MAX_YAML_BYTES)
    try:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            require(depth <= MAX_YAML_DEPTH, f"{path} nests deeper than the limit of {MAX_YAML_DEPTH}.")
            require(
                not isinstance(event, yaml.AliasEvent), f"{path} uses a YAML alias (*name). Write it out."
            )
        content = yaml.load(text, _StrictLoader) or {}
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # as tags such as !!int do
        reason = " ".join(str(error).replace('in "<unicode string>",', "in").split())
        raise InputError(f"{path} is not valid YAML: {reason}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys with values, such as 'format_version: 1'.")
    return content


class _StrictLoader(yaml.SafeLoader):
    """PyYAML would silently keep the last of two equal keys."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats the key {key.value!r}.")
            seen.add(key.value)
        return mapping
