"""Writes the pages that come from the code: python -m docs.generate"""

from pathlib import Path

from click.testing import CliRunner

from vidtell.cli import main


def pages() -> dict[Path, str]:
    def printed(*arguments: str) -> str:
        return CliRunner().invoke(main, arguments, prog_name="vidtell", terminal_width=110).output

    commands = ["# Commands\n\nGenerated from `--help` by `make docs`. [Options](options.md) has the details.\n"]
    commands += [f"## {name}\n\n```text\n{printed(name, '--help')}```\n" for name in main.commands]
    here = Path(__file__).parent
    return {here / "commands.md": "\n".join(commands), here / "timeline.schema.json": printed("schema")}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
