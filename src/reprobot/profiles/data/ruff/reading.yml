title: Ruff
modules: [ruff]
scripts: [ruff]
tool:
  commands: ["ruff check {flags} {file}", "ruff format --quiet {file} && cat {file}"]
  flags:
    '\b([A-Z]{1,5}\d{3,4})\b': "--extend-select={}"  # a rule's code
  settings:
    '\[tool\.ruff': pyproject.toml
    '\[(?:lint|format)[].]': ruff.toml
  clean: All checks passed!
