from .faq.build import build_faq as build_faq
from .faq.formats import write_faq as write_faq
from .formats.frames import report_frames as report_frames
from .formats.frames import to_frame as to_frame
from .formats.registry import export as export
from .release.build import build_dataset as build_dataset
