"""An expression as text in one standard spelling, which names a formula's variables."""

import re

from bayesdsl.syntax import nodes


def quoted(name: str) -> str:
    return name if re.fullmatch(r"(?![\d・])[\w.・]+", name) else f"`{name}`"


def unparse(node: nodes.Expression | nodes.Argument | nodes.Formula | None) -> str:
    match node:
        case nodes.Number():
            return f"{node.value:.15g}"
        case nodes.String():
            return f'"{node.text}"'
        case nodes.Name():
            return quoted(node.text)
        case nodes.Unary():
            return node.operator + unparse(node.operand)
        case nodes.Binary():
            gap = "" if node.operator in "^:" else " "
            return gap.join([unparse(node.left), node.operator, unparse(node.right)])
        case nodes.Group():
            return f"({unparse(node.inner)})"
        case nodes.ListOf():
            return f"[{', '.join(map(unparse, node.items))}]"
        case nodes.Field():
            return f"{unparse(node.owner)}${unparse(node.name)}"
        case nodes.Index():
            return f"{unparse(node.owner)}[{unparse(node.position)}]"
        case nodes.Section():
            return f"{unparse(node.owner)}[{unparse(node.rows)}, {unparse(node.columns)}]"
        case nodes.Formula():
            return f"{unparse(node.response)} ~ {unparse(node.terms)}"
        case None:
            return ""
        case nodes.Argument():
            return f"{unparse(node.name)}={unparse(node.value)}"
        case nodes.Call():
            return f"{unparse(node.function)}({', '.join(map(unparse, node.arguments))})"
