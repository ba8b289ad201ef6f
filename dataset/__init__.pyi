from .corpus import Corpus as Corpus
from .corpus import read_records as read_records
from .files import write_records as write_records
from .formats import ReadOptions as ReadOptions
from .statistics import corpus_stats as corpus_stats
from .workers import Workers as Workers
