"""Which method trains the encoder, and its options."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationInfo, field_validator

from rnc.settings import Settings, module_names, suggest


class ObjectiveSettings(Settings):
    """An option left at None takes the method's own default. One that the method lacks is refused."""

    name: str
    # The head that trains along with the encoder.
    head: str | None = None
    tau: PositiveFloat | None = None
    similarity: Literal["l2", "l1", "cosine"] = "l2"
    # The share of the batch's embeddings, nearest in label first, that RnC takes as positives.
    positives: Annotated[float, Field(gt=0, le=1)] | None = None
    # The dimensions of a projection head, which is trained but is no part of the model.
    projection: PositiveInt | None = None
    # Of the regulariser, beside a weight of 1 for the head's loss.
    weight: NonNegativeFloat | None = None

    @field_validator("name", "head")
    @classmethod
    def _is_a_module(cls, name: str | None, field: ValidationInfo) -> str | None:
        kind = "heads" if field.field_name == "head" else "objectives"
        if name is not None and name not in (known := module_names(f"rnc.{kind}")):
            raise ValueError(f"{name!r} is not among the {kind}. {suggest(name, known)}")
        return name
