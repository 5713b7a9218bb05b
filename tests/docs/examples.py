"""Takes the examples out of the docs: examples.py extract FILE PAGE... | run PROGRAM PAGE...

`extract` writes every C++ block as a function of one program. `run` runs each page's shell blocks
in a temporary directory, then its Python blocks if the package was built, and last that program.
A block under an HTML comment that starts with "not run" is skipped.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

MAIN = """
int main() {
  torch::manual_seed(0);
  const auto y = torch::arange(120) % 3;
  const auto x = torch::randn({120, 4}) + y.unsqueeze(1);
  const auto queries = torch::randn({10, 4});
"""


def find_blocks(page: Path, language: str) -> list[str]:
    pattern = rf"(<!-- not run[^\n]*\n)?```{language}\n(.*?)```"
    return [code for skip, code in re.findall(pattern, page.read_text(), re.S) if not skip]


def extract_snippets(output: Path, pages: list[Path]) -> None:
    snippets = [code for page in pages for code in find_blocks(page, "cpp")]
    include = re.compile(r"^#include .*\n", re.M)
    headers = {"#include <ccosil/ccosil.h>\n", *include.findall("".join(snippets))}
    text = "".join(sorted(headers))
    arguments = "const torch::Tensor& x, const torch::Tensor& y, const torch::Tensor& queries"
    for i, code in enumerate(snippets):
        text += f"\nvoid snippet_{i}({arguments}) {{\n{include.sub('', code)}}}\n"
    calls = "".join(f"  snippet_{i}(x, y, queries);\n" for i in range(len(snippets)))
    output.write_text(text + MAIN + calls + "}\n")


def run_examples(program: Path, pages: list[Path]) -> None:
    programs = program.parent
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    scripts = ["".join(find_blocks(page, "sh")) for page in pages]
    assert sum(script.count("ccosil ") for script in scripts) > 10
    package_directory = programs.parent / "python"
    environment |= {"PYTHONPATH": str(package_directory), "PYTHONDONTWRITEBYTECODE": "1"}
    for index, page in enumerate(pages):
        if package_directory.exists() and (code := "".join(find_blocks(page, "python"))):
            scripts[index] += f"python -c {shlex.quote(code)}\n"
    for script in [*scripts, program.name]:
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "data").symlink_to(ROOT / "data")
            Path(directory, "build").symlink_to(programs.parent)
            command = ["bash", "-euxo", "pipefail", "-c", script]
            subprocess.run(
                command, cwd=directory, env=environment, check=True, stdout=subprocess.PIPE
            )


if __name__ == "__main__":
    first, *rest = map(Path, sys.argv[2:])
    {"extract": extract_snippets, "run": run_examples}[sys.argv[1]](first, rest)
