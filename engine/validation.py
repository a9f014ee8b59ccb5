"""The base of everything that is read from a user's file or link."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.errors import InputError


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, data: Any) -> Self:
        """Validate; an error names the keys at fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(_describe(error)) from None


def _describe(error: ValidationError) -> str:
    problems: list[str] = []
    for problem in error.errors()[:3]:
        if problem["type"] == "too_short" and problems:
            continue  # only because an item was refused
        text = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
        key = ".".join(map(str, problem["loc"]))
        problems.append(f"{key}: {text}" if key else text)
    return "; ".join(problems).replace("Tuple", "List").replace("tuple", "list") + "."
