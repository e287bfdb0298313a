"""Reads the README and the manual: their code blocks, and every command that they give."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CLOUD_MARK = "needs a real cloud"

_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
_SPAN = re.compile(r"`([^`]+)`")
_SHELLS = ("sh", "bash", "shell", "console")
# What makes a span of code in prose a command, and not a name or a value.
_IN_PROSE = re.compile(
    r"([A-Z_0-9]+=\S+ )*(\./)?"
    r"(ebb|kubectl|kubectl-ebb|helm|make|git|source|sudo|gcloud|az|aws(?= [a-z0-9-]+ [a-z])|docker"
    r"|podman|skopeo|brew|micromamba|\S*python3|(build|bench|scripts|release|deploy)/\S+) \S"
)
# Such as `ebb lint PATH... [FLAGS]`, which nobody types.
_SYNOPSIS = re.compile(r" \[[A-Z]|\w\|\w")
_PLACEHOLDERS = {
    "--reason NAME": "--reason NotEnoughPdb",
    "nodeclaim NAME": "nodeclaim default-1",
    "COMMAND": "explain",
    "NAMESPACE/POD": "shop/report-0",
    "NODE": "worker-1",
    "GROUP": "worker",
    "DIR": "fix",
}


@dataclass(frozen=True)
class Call:
    """One program of a command line. `kubectl ebb` and `build/ebb` are `ebb` here."""

    program: str
    arguments: tuple[str, ...]

    @property
    def operands(self) -> list[str]:
        """The arguments that are no flag, nor the namespace that `-n` names."""
        pairs = zip(("", *self.arguments), self.arguments)
        return [word for before, word in pairs if before != "-n" and not word.startswith("-")]

    @property
    def verb(self) -> str:
        return next(iter(self.operands), "")

    @property
    def flags(self) -> list[str]:
        return [word.split("=")[0] for word in self.arguments if re.match("--?[a-z]", word)]

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    def value(self, flag: str) -> str:
        """That of `--flag=value` or `--flag value`, or nothing."""
        for word, following in zip(self.arguments, (*self.arguments[1:], "")):
            if word.split("=")[0] == flag:
                return word.partition("=")[2] or following
        return ""


@dataclass(frozen=True)
class Command:
    place: str
    # Without its comment.
    text: str
    comment: str = ""
    # What the page shows as its output, in which a line `...` stands for any lines.
    output: str | None = None

    @property
    def needs_cloud(self) -> bool:
        return CLOUD_MARK in self.comment.lower()

    @property
    def calls(self) -> list[Call]:
        lexer = shlex.shlex(self.text.replace("\\\n", " "), posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        stages: list[list[str]] = [[]]
        for word in lexer:
            if word in ("|", "&&", "||", ";", "&", "(", "<(", ")"):
                stages.append([])
            elif word in ("<", ">", ">>", ">&"):
                next(lexer)
            elif stages[-1] or not re.fullmatch(r"time|\w+=.*", word):
                stages[-1].append(word)
        return [_call(*words) for words in stages if words]

    def shows(self, printed: str) -> bool:
        if self.output is None:
            return True
        lines = self.output.splitlines(keepends=True)
        pattern = "".join(r"(.*\n)*?" if x.strip() == "..." else re.escape(x) for x in lines)
        return re.fullmatch(pattern, printed) is not None


@dataclass(frozen=True)
class Example:
    """A shell block, or one command in prose."""

    page: str
    commands: tuple[Command, ...]
    in_prose: bool = False

    def __str__(self) -> str:
        return self.commands[0].place

    @property
    def text(self) -> str:
        return "\n".join(command.text for command in self.commands)

    @property
    def calls(self) -> list[Call]:
        return [call for command in self.commands for call in command.calls]

    @property
    def needs_release_files(self) -> bool:
        """tests/release then runs it."""
        return not self.in_prose and re.search(r"build/dist/|\.deb\b", self.text) is not None


def _call(program: str, *arguments: str) -> Call:
    if program == "kubectl" and arguments[:1] == ("ebb",):
        return Call("ebb", arguments[1:])
    return Call("ebb" if Path(program).name in ("ebb", "kubectl-ebb") else program, arguments)


def blocks(page: str, language: str) -> list[str]:
    """The code blocks of a page of docs/."""
    fences = _FENCE.findall((ROOT / "docs" / page).read_text())
    return [body for _, kind, body in fences if kind == language]


def block(page: str, language: str, containing: str = "") -> str:
    (found, *_) = (body for body in blocks(page, language) if containing in body)
    return found


def _commands(page: str, first: int, body: str) -> Iterator[Command]:
    lines = body.splitlines()
    prompted = any(line.lstrip().startswith("$ ") for line in lines)
    whole_block = lines[0] if lines[0].lstrip().lower() == f"# {CLOUD_MARK}" else ""
    end = 0
    while end < len(lines):
        start, end = end, end + 1
        if lines[start].lstrip()[:1] in ("", "#"):
            continue
        while lines[end - 1].endswith(("\\", "|", "&&")):
            end += 1
        written = "\n".join(lines[start:end]).strip().removeprefix("$ ")
        text, comment = (*re.split(r" +# ", written, maxsplit=1), "")[:2]
        shown = ""
        while prompted and end < len(lines) and not lines[end].lstrip().startswith("$ "):
            shown, end = f"{shown}{lines[end]}\n", end + 1
        output = shown.rstrip("\n") + "\n" if shown.strip() else None
        yield Command(f"{page}:{first + start}", text, comment + whole_block, output)


def examples_in(page: str, text: str) -> Iterator[Example]:
    for fence in _FENCE.finditer(text):
        if fence[2] in _SHELLS or re.search(r"^ *\$ ", fence[3], re.MULTILINE):
            first = text.count("\n", 0, fence.start()) + 2
            yield Example(page, tuple(_commands(page, first, fence[3])))
    prose = _FENCE.sub(lambda fence: "\n" * fence[0].count("\n"), text)
    for span in _SPAN.finditer(prose):
        written = " ".join(span[1].replace("\\|", "|").split())
        if _IN_PROSE.match(written) and not _SYNOPSIS.search(written):
            for placeholder, name in _PLACEHOLDERS.items():
                written = re.sub(rf"(?<= ){placeholder}\b", name, written)
            line = prose.count("\n", 0, span.start()) + 1
            remark = re.split(r"[`|]|\.\s|\n\n", prose[span.end() :], maxsplit=1)[0]
            command = Command(f"{page}:{line}", written, " ".join(remark.split()))
            yield Example(page, (command,), in_prose=True)


def examples() -> list[Example]:
    return [example for page in PAGES for example in examples_in(page.name, page.read_text())]
