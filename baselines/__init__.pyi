from .audits import audit as audit
from .evaluation import evaluate as evaluate
from .model import Model as Model
from .model import Training as Training
from .predictions import predict as predict
from .predictions import write_predictions as write_predictions
from .registry import load_model as load_model
from .registry import train as train
