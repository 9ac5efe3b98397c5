"""The names of the kinetic models, apart from their definitions so that ``--help`` imports nothing slow."""

from typing import Literal

ModelName = Literal["bursty", "constitutive", "extrinsic", "delay", "delayed_splicing", "cir"]
NoiseName = Literal["length", "poisson", "bernoulli", "none"]
