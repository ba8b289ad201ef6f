from .audits import audit as audit
from .catalogue import load_model as load_model
from .catalogue import train as train
from .evaluation import evaluate as evaluate
from .model import Model as Model
from .model import Training as Training
from .predictions import predict as predict
