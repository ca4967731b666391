title: DuckDB
sql:
  connect: "import duckdb\n\ncon = duckdb.connect()"
  call: con.sql
  prompt: "(?:memory )?D "
