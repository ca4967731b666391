title: DuckDB
modules: [duckdb]
sql:
  connect: "import duckdb\n\ncon = duckdb.connect()"
  call: con.sql
  prompt: "(?:memory )?D "
