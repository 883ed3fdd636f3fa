"""A program's vocabulary and its text, which has Python's syntax but is never run as Python."""

import ast
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from gym_gridwar.utils.checks import printable, short_repr, suggestion
from gym_gridwar.utils.files import check_format

Node = str | float  # A function, a sensor or a constant.
Tree = tuple[Node, ...]  # In prefix order: each function comes before its arguments.

# Stored files hold these names, so they are fixed. tank.py writes the sensors in this order.
SENSORS = (
    *("distance", "foe_circling", "foe_retreating", "foe_room", "foe_energy"),
    *("shot_power", "shot_age", "circling", "retreating", "way", "energy", "gun_heat"),
    *("room_clockwise", "room_anticlockwise", "room_behind"),
    *("wounded", "wounds", "bumped", "clock", "random", "memory"),
)
CONTROLS = ("circle", "retreat", "aim", "power", "remember")
ARITIES: dict[Node, int] = {  # Sensors and constants are missing, since they are leaves.
    **dict.fromkeys(("+", "-", "*", "/", "min", "max"), 2),
    **dict.fromkeys(("negative", "abs", "sign", "wave"), 1),
    "if": 3,
}
CALLS = ("min", "max", "abs", "sign", "wave")  # The other functions are written as operators.

MAX_NODES = 500  # This counts all of a program's trees together.
MAX_DEPTH = 50
MAX_CONSTANT = 1e6

FORMAT = 1
_TOO_DEEP = f"a tree is deeper than the limit of {MAX_DEPTH}"
_TOO_LARGE = f"the program passes its limit of {MAX_NODES} nodes"
_OPERATORS = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div}
_SYMBOLS: dict[type, str] = {operator: symbol for symbol, operator in _OPERATORS.items()}


def format_trees(trees: Sequence[Tree]) -> str:
    pairs = zip(CONTROLS, trees, strict=True)
    lines = (f"{name} = {ast.unparse(_expression(iter(tree)))}" for name, tree in pairs)
    return "\n".join([f"format = {FORMAT}", *lines, ""])


def _expression(nodes: Iterator[Node]) -> ast.expr:
    if not isinstance(node := next(nodes), str):
        return ast.Constant(node)
    if node not in ARITIES:
        return ast.Name(node)
    first, *others = arguments = [_expression(nodes) for _ in range(ARITIES[node])]
    if node in CALLS:
        return ast.Call(ast.Name(node), arguments, [])
    if node in _OPERATORS:
        return ast.BinOp(first, _OPERATORS[node](), *others)
    if node == "negative":
        return ast.UnaryOp(ast.USub(), first)
    if isinstance(first, ast.BinOp) and isinstance(first.op, ast.Sub):
        return ast.IfExp(ast.Compare(first.left, [ast.Gt()], [first.right]), *others)
    return ast.IfExp(ast.Compare(first, [ast.Gt()], [ast.Constant(0)]), *others)


def parse_trees(source: str, text: str) -> tuple[Tree, ...]:
    """Return a tree for each control. An error begins with `source`, and names the line."""
    lines = _assignments(source, text)
    if not isinstance(lines.get("format"), ast.Constant):  # `_assignments` has checked a constant.
        check_format(f"{source}, ", None, FORMAT)
    for name in CONTROLS:
        if name not in lines:
            raise ValueError(
                f"{source}: there is no line for {name}; to leave it idle write {name} = 0"
            )
    parser = _TreeParser(source)
    return tuple(parser.tree(lines[name], 1) for name in CONTROLS)


def _assignments(source: str, text: str) -> dict[str, ast.expr]:
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(textwrap.dedent(text.replace("\xa0", " "))).body
    except SyntaxError as error:
        place = f", line {error.lineno}, column {error.offset or 1}" if error.lineno else ""
        raise ValueError(f"{source}{place}: {printable(error.msg)}") from None
    except (RecursionError, MemoryError):
        raise ValueError(f"{source}: {_TOO_DEEP}") from None
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    lines: dict[str, ast.expr] = {}
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if name in lines:
                    _raise_error(source, statement, f"{name} is given twice")
                if name == "format" and isinstance(value, ast.Constant):
                    check_format(f"{source}, ", value.value, FORMAT)  # Later names may be unknown.
                elif name not in ("format", *CONTROLS):
                    _raise_error(source, statement, _unknown("control", name, CONTROLS))
                lines[name] = value
            case _:
                _raise_error(source, statement, "write each line as control = expression")
    return lines


def _raise_error(source: str, syntax: ast.stmt | ast.expr, problem: str) -> NoReturn:
    raise ValueError(f"{source}, line {syntax.lineno}, column {syntax.col_offset + 1}: {problem}")


def _unknown(kind: str, name: str, choices: Sequence[str]) -> str:
    return f"unknown {kind} {short_repr(name)}; {suggestion(name, choices)}"


class _TreeParser:
    def __init__(self, source: str) -> None:
        self._source, self._nodes = source, 0

    def tree(self, syntax: ast.expr, depth: int) -> Tree:
        node, arguments = self._split(syntax)
        self._nodes += 1
        if depth > MAX_DEPTH:
            _raise_error(self._source, syntax, _TOO_DEEP)
        if self._nodes > MAX_NODES:
            _raise_error(self._source, syntax, _TOO_LARGE)
        descendants = [child for argument in arguments for child in self.tree(argument, depth + 1)]
        if node == "negative" and isinstance(descendants[0], float):
            return (0.0 - descendants[0],)
        return node, *descendants

    def _split(self, syntax: ast.expr) -> tuple[Node, Sequence[ast.expr]]:
        match syntax:
            case ast.Constant(number) if type(number) in (int, float):
                return self._constant(syntax, number, 1), ()
            case ast.UnaryOp(ast.USub(), ast.Constant(number)) if type(number) in (int, float):
                return self._constant(syntax, number, -1), ()
            case ast.Name(id=name):
                if name in SENSORS:
                    return name, ()
                problem = _unknown("sensor", name, SENSORS)
            case ast.UnaryOp(ast.USub(), operand):
                return "negative", [operand]
            case ast.BinOp(left, operator, right) if type(operator) in _SYMBOLS:
                return _SYMBOLS[type(operator)], [left, right]
            case ast.IfExp(ast.Compare(left, [ast.Gt() | ast.Lt() as test], [right])):
                larger, smaller = (left, right) if isinstance(test, ast.Gt) else (right, left)
                # In `a > 0` the 0 is only syntax, whereas in `a > 0.0` it is a constant node.
                if not (isinstance(smaller, ast.Constant) and repr(smaller.value) == "0"):
                    larger = ast.copy_location(ast.BinOp(larger, ast.Sub(), smaller), left)
                return "if", [larger, syntax.body, syntax.orelse]
            case ast.Call(ast.Name(id=name), _, []) if name not in CALLS:
                problem = _unknown("function", name, CALLS)
            case ast.Call(ast.Name(id=name), arguments, []):
                if len(arguments) == ARITIES[name]:
                    return name, arguments
                problem = f"{name} takes {ARITIES[name]}, and has {len(arguments)} arguments"
            case _:
                problem = f"use numbers, sensors, + - * /, {', '.join(CALLS)}, or a if b > c else d"
        _raise_error(self._source, syntax, problem)

    def _constant(self, syntax: ast.expr, number: Any, sign: int) -> float:
        if abs(number) > MAX_CONSTANT:
            _raise_error(self._source, syntax, f"use a number within ±{MAX_CONSTANT:,.0f}")
        return sign * float(number) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
