"""What the notebooks stand on: a tier's data, cached steps, claims, and the runner."""

from analysis.replication.cache import step
from analysis.replication.notebook import Notebook
from analysis.replication.study import Study

__all__ = ["Notebook", "Study", "step"]
