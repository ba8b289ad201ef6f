from .build import build_dataset as build_dataset
from .formats import export as export
