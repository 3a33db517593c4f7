"""Writes a catalogue as a person would."""

import yaml

from checker.notebooks.course_folder import SCHEMA

SCHEMA_LINE = f"# yaml-language-server: $schema={SCHEMA}\n"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """A list is indented below its key, as in the manual, so that an example from there can be pasted in."""
        super().increase_indent(flow, indentless=False)


def _as_block_if_long(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _as_block_if_long)


def to_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
