"""Starts the command. Loading is most of the time of a short script, so the process is first set up to load quickly."""

import gc
import sys
from importlib import util


def _defer(*parts: str) -> None:
    """Those parts of numpy are loaded only if something in them is used."""
    import numpy

    for part in parts:
        if (name := f"numpy.{part}") not in sys.modules and (spec := util.find_spec(name)) and spec.loader:
            spec.loader = util.LazyLoader(spec.loader)
            sys.modules[name] = vars(numpy)[part] = util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])


def main() -> int:
    """The exit status."""
    gc.disable()
    _defer("f2py", "testing")  # which scipy.special touches, and does not use
    from bayesdsl.front import cli

    gc.freeze()
    gc.enable()
    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
