"""What a system is: its equations and faces, its dependency graph, and its points at one size."""

from sure_core.model.affine import Affine, Constraint, Domain, Row
from sure_core.model.display import Table
from sure_core.model.expressions import Apply, Expression, Name, Number, Tap, TensorRead
from sure_core.model.graph import Arc, DependencyGraph, dependency_graph
from sure_core.model.lattice import Block, Lattice, count_values, unfold
from sure_core.model.parameters import Parameter
from sure_core.model.points import Integers, Point, Points
from sure_core.model.system import Data, Equation, Face, InputFace, OutputFace, System, Tensor

__all__ = [
    "Affine", "Apply", "Arc", "Block", "Constraint", "Data", "DependencyGraph", "Domain", "Equation",
    "Expression", "Face", "InputFace", "Integers", "Lattice", "Name", "Number", "OutputFace", "Parameter",
    "Point", "Points", "Row", "System", "Table", "Tap", "Tensor", "TensorRead", "count_values",
    "dependency_graph", "unfold",
]  # fmt: skip
