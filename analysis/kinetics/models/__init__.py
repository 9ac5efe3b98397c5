"""The registry of models. Each name in `ModelName` is a module here, whose ``MODEL`` defines it whole."""

from importlib import import_module
from typing import get_args

from analysis.errors import InputError
from analysis.kinetics.models.definitions import NOISES, Model, Noise
from analysis.model_names import ModelName

__all__ = ["MODELS", "NOISES", "Model", "Noise", "look_up"]

MODELS: dict[str, Model] = {name: import_module(f"{__name__}.{name}").MODEL for name in get_args(ModelName)}


def look_up(model: str, noise: str) -> tuple[Model, Noise]:
    """The definitions behind two names."""
    for kind, name, known in (("model", model, MODELS), ("noise", noise, NOISES)):
        if name not in known:
            raise InputError(f"unknown {kind} {name!r}: {kind} must be one of {', '.join(known)}")
    return MODELS[model], NOISES[noise]
