from .formats.registry import export as export
from .release.build import build_dataset as build_dataset
