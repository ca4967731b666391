modules: [pylint]
scripts: [pylint, pyreverse, symilar]
tool:
  commands: ["pylint {flags} {file}"]
  file: a.py
  settings:
    '\[tool\.pylint': pyproject.toml
    '\[(?:MAIN|MASTER|MESSAGES CONTROL|BASIC|FORMAT|TYPECHECK|DESIGN)\]': pylintrc
