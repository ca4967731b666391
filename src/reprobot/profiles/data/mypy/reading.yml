modules: [mypy]
scripts: [mypy, dmypy, stubgen, stubtest, mypyc]
tool:
  commands: ["mypy {flags} {file}"]
  flags:
    '[?&]flags=([\w,-]+)': "--{}"  # in a link to the playground
  settings:
    '\[tool\.mypy': pyproject.toml
    '\[mypy': mypy.ini
  comment: "error: .+"
  clean: "Success: no issues found in 1 source file"
