from .build import build_dataset as build_dataset
from .build_report import BuildReport as BuildReport
from .formats import export as export
from .tally import Tally as Tally
