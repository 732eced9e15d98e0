"""Gathers a script's comments, statements and results into one page."""

import hashlib
import platform
import re
from importlib.metadata import version
from pathlib import Path

from bayesdsl.analysis.outcome import Outcome
from bayesdsl.api.session import Session, Step
from bayesdsl.interpreter.arguments import DEFAULT_SEED
from bayesdsl.messages import tr
from bayesdsl.render.description import Listing, text_column
from bayesdsl.render.html import Section, as_page
from bayesdsl.render.saving import save


def _markdown(between: str) -> str:
    """The comments as Markdown. One # only marks a comment, so a heading is `# # Title`, or starts with two or more."""
    lines = (
        line.strip() if line.lstrip().startswith("#") and not line.startswith("#!") else ""
        for line in re.sub(r"(?m)^\s*?＃+", lambda marks: marks[0].replace("＃", "#"), between).splitlines()
    )
    return "\n".join(
        line.replace("　", " ", 1) if re.match(r"#{2,6}[ 　]", line) else re.sub(r"^#+'?[ 　]?", "", line)
        for line in lines
    ).strip()


class Report:
    """Its title is the script's own, or else the file's name."""

    def __init__(self, session: Session, source: str, origin: str | None) -> None:
        session.embed_figures()
        self.session, self.source = session, source
        self.title = Path(origin).stem if origin else tr("bayesdsl report")
        self.sections: list[Section] = []
        self.priors: dict[tuple[str, str], None] = {}
        self._read_to = 0

    def _comments(self, stop: int) -> str:
        text = _markdown(self.source[self._read_to : stop])
        if not self._read_to and (
            title := re.match(r"\s*[#＃][ 　](?:[#＃][ 　](.+)|([^#\n]{1,100})(?=\r?\n#?\s*\n))", self.source)
        ):
            self.title, text = title[1] or title[2], text.partition("\n")[2]
        return text

    def add(self, step: Step) -> None:
        """Takes in a statement that has run, and the comments above it."""
        comments = self._comments(step.span.start)
        aside = re.compile(r"[ \t　]*[#＃].*|").match(self.source, step.span.end)
        self._read_to = aside.end() if aside else step.span.end
        code = self.source[step.span.start : self._read_to].expandtabs(4)
        if not comments and self.sections and self.sections[-1].description is None:
            comments, earlier, _ = self.sections.pop()
            code = f"{earlier}\n{code}"
        self.sections.append(Section(comments, code, None if step.silent else step.describe()))
        if isinstance(step.value, Outcome) and (about := step.value.about).hypotheses:
            self.priors[about.heading, about.priors or "; ".join(about.hypotheses)] = None

    def _provenance(self) -> list[Listing]:
        software = {name: version(name) for name in ("bayesdsl", "numpy", "scipy")} | {
            "Python": platform.python_version()
        }
        files = {
            path.name: hashlib.sha256(path.read_bytes()).hexdigest()[:16]
            for path in sorted(self.session.scope.host.inputs)
            if path.is_file()
        }
        seeds = {tr("the default"): str(DEFAULT_SEED)} | {
            line.strip(): seed
            for section in self.sections
            for line in section.statement.splitlines()
            for seed in re.findall(r"^[^#]*\bseed\s*=\s*([\w.]+)", line)
        }
        tables = {
            (tr("analysis"), tr("priors")): list(self.priors),
            (tr("software"), tr("version")): list(software.items()),
            (tr("statement"), tr("seed")): list(seeds.items()),
            (tr("file"), tr("SHA-256 begins")): list(files.items()),
        }
        return [
            Listing("", [text_column(name, cells) for name, cells in zip(names, zip(*rows, strict=True), strict=True)])
            for names, rows in tables.items()
            if rows
        ]

    def save(self, path: Path) -> None:
        """Writes the page, which closes with what it takes to repeat the work."""
        sections = [*self.sections, Section(self._comments(len(self.source)), "", None)]
        save(path, as_page(self.title, sections, self._provenance()).encode(errors="replace"))
