"""Small files that a dataset needs and that its source may lack: a split, a table of labels."""

from dataclasses import dataclass

from pydantic import BaseModel


@dataclass(frozen=True)
class SideFile:
    """Marks a setting that gives such a file's address or path: `Annotated[str, SideFile(...)]`."""

    # What a copy inside the source may be called; the first is the owner's name.
    names: tuple[str, ...]
    # Of the file at the setting's default address.
    checksum: str | None = None
    # A sentence on what else the user can do when the download fails.
    otherwise: str = ""


def side_files(settings: BaseModel) -> dict[str, SideFile]:
    """The marked settings that have a value."""
    return {
        key: mark
        for key, field in type(settings).model_fields.items()
        for mark in field.metadata
        if isinstance(mark, SideFile) and getattr(settings, key)
    }
