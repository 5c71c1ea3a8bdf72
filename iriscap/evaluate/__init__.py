"""Error rates of a labelled folder, for any trait."""

from iriscap.evaluate.run import Evaluation, evaluate_folder

__all__ = ["Evaluation", "evaluate_folder"]
