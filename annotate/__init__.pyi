from .agreement.measure import measure_agreement as measure_agreement
from .campaign.pull import pull as pull
from .campaign.push import push as push
from .campaign.selection import most_uncertain as most_uncertain
from .campaign.status import status as status
from .gold.adjudicate import adjudicate as adjudicate
from .studio.client import Studio as Studio
from .studio.server import serve as serve
