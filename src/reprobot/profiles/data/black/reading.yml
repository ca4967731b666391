title: Black
modules: [black]
scripts: [black]
tool:
  commands: ["black --quiet {flags} {file} && cat {file}"]
  file: file.py
  settings:
    '\[tool\.black': pyproject.toml
  prints-code: true
