"""Reads XML that users wrote, with errors that name the line."""

import math
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from recorder import InputError
from recorder.files import read_limited

MAX_XML_MIB = 64
"""A larger XML file is refused."""


@dataclass(frozen=True)
class Node:
    """A node is an XML element with its file. Names match in any letter case, and values lose surrounding spaces."""

    path: Path
    element: etree._Element

    @property
    def tag(self) -> str:
        return str(self.element.tag).rpartition("}")[2].lower()

    @property
    def attributes(self) -> dict[str, str]:
        return {str(name).lower(): str(value).strip() for name, value in self.element.attrib.items()}

    def children(self, tag: str | None = None) -> list["Node"]:
        """Returns the child elements with that tag, or all of them."""
        nodes = (Node(self.path, child) for child in self.element)
        return [node for node in nodes if tag in (None, node.tag)]

    def within(self, parent_tag: str, tag: str) -> list["Node"]:
        """Returns the elements with `tag` inside every child that has `parent_tag`."""
        return [node for parent in self.children(parent_tag) for node in parent.children(tag)]

    def text(self, name: str) -> str:
        """Returns an attribute's value, and refuses one that is missing or empty."""
        if value := self.attributes.get(name):
            return value
        raise self.error(f"<{self.tag}> has no {name}")

    def number(self, name: str) -> float:
        """Returns an attribute's value as a number, and refuses one that is not a finite number."""
        text = self.text(name)
        try:
            value = float(text)
            if math.isfinite(value):
                return value
        except ValueError:
            pass
        raise self.error(f"{name}={text!r} in <{self.tag}> is not a number")

    def error(self, problem: str) -> InputError:
        """Returns an error that names this element's file and line."""
        return InputError(f"{self.path}, line {self.element.sourceline}: {problem}")


def read_xml(path: Path) -> Node:
    """Returns a file's root element. A file that is too large, malformed or declares entities is refused."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(read_limited(path, MAX_XML_MIB), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: not well-formed XML: {error.msg}") from None
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():  # type: ignore[union-attr]
        raise InputError(f"{path}: declares XML entities, which are not supported")
    return Node(path, root)
