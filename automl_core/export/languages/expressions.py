"""The expressions of a link or a term, in another language."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

_OPERATORS: Mapping[type[ast.AST], tuple[str, int]] = {
    ast.Gt: (">", 0),
    ast.GtE: (">=", 0),
    ast.Add: ("+", 1),
    ast.Sub: ("-", 1),
    ast.Mult: ("*", 2),
    ast.Div: ("/", 2),
}
_NEGATION = 3


@dataclass(frozen=True)
class Dialect:
    """How a language spells quoted text, and the functions exp, max, min and first."""

    text: Callable[[str], str]
    functions: Mapping[str, Callable[[Sequence[str]], str]] = field(default_factory=dict)

    def write(self, expression: str, **names: str) -> str:
        """The expression in this language, with any of its names replaced."""

        def written(node: ast.expr, within: int = 0) -> str:
            """In brackets, if it binds less tightly than `within`."""
            match node:
                case ast.Constant(str() as text):
                    return self.text(text)
                case ast.Constant(int() | float() as number):
                    return repr(number)
                case ast.Name(name):
                    return names.get(name, name)
                case ast.UnaryOp(ast.USub(), operand):  # two minus signs start a comment in SQL
                    text = f"-{written(operand, _NEGATION)}"
                    return f"({text})" if within >= _NEGATION else text
                case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                    sign, rank = _OPERATORS[type(operator)]
                    text = f"{written(left, rank)} {sign} {written(right, rank + 1)}"
                    return f"({text})" if rank < within else text
                case ast.Call(ast.Name("exp" | "max" | "min" | "first" as name), arguments):
                    return self.functions.get(name, call(name))([*map(written, arguments)])
            raise ValueError(f"A link cannot hold {ast.unparse(node)}.")

        return written(ast.parse(expression, mode="eval").body)


def call(function: str) -> Callable[[Sequence[str]], str]:
    return lambda arguments: f"{function}({', '.join(arguments)})"
