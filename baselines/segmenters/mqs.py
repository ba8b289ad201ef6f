"""MQS, the CPS paper's second baseline: a graph with plain propagation, and neither compression nor authority.

It is from Wang, Ming, Hu and Chua, SIGIR 2010, and is built here from the CPS paper's account of it.
"""

from qads.baselines.segmenters.cps import STAGES, CpsSegmenter


class MqsSegmenter(CpsSegmenter):
    _options = frozenset(STAGES) - {"compression", "joining", "authority"}
    _gain = 0.5
