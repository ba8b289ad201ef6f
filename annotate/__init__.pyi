from .adjudication import adjudicate as adjudicate
from .agreement_study import measure_agreement as measure_agreement
from .pulling import pull as pull
from .pushing import push as push
from .selection import most_uncertain as most_uncertain
from .server import serve as serve
from .studio import Studio as Studio
from .workload import status as status
