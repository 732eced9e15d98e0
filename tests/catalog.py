"""Keeps the Japanese catalog in step with the source: python tests/catalog.py

It adds each new message to ja.po, drops those that are gone, and compiles ja.mo.
"""

import ast
import io
from pathlib import Path

from babel.messages import Catalog, mofile, pofile

from bayesdsl.inference.priors import DISTRIBUTIONS
from bayesdsl_excel.functions import FUNCTIONS

ROOT = Path(__file__).parent.parent
SOURCE, COMPILED = (ROOT / "dsl/bayesdsl/locale" / name for name in ("ja.po", "ja.mo"))


def messages():
    """Each marked message with its file, and the docstrings and declarations that serve as help."""
    for folder in (ROOT / "dsl/bayesdsl", ROOT / "excel/bayesdsl_excel"):
        for path in sorted(folder.rglob("*.py")):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                marker = getattr(getattr(node, "func", None), "id", None)
                if marker in ("tr", "N_", "trn") and isinstance(node.args[0], ast.Constant):
                    texts = tuple(argument.value for argument in node.args[: 2 if marker == "trn" else 1])
                    yield texts if marker == "trn" else texts[0], path.relative_to(folder).as_posix()
    yield from ((kind.__doc__, "inference/priors.py") for kind in DISTRIBUTIONS.values())
    for function in FUNCTIONS.values():
        yield from ((text, "functions.py") for text in (function.purpose, *(p.meaning for p in function.parameters)))


def stored():
    with SOURCE.open("rb") as file:
        return pofile.read_po(file, locale="ja")


def compiled(catalog):
    mofile.write_mo(out := io.BytesIO(), catalog)
    return out.getvalue()


def update():
    catalog, template = stored(), Catalog()
    for message, file in messages():
        template.add(message, locations=[(file, None)])
    catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
    for message in catalog:
        message.flags.clear()
    with SOURCE.open("wb") as file:
        pofile.write_po(file, catalog, width=120, ignore_obsolete=True)
    COMPILED.write_bytes(compiled(stored()))
    print(sum(not any(message.string) for message in stored()), "messages have no translation.")


if __name__ == "__main__":
    update()
