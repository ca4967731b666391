title: pandas
modules: [pandas]
imports:
  tm: import pandas.testing as tm
names:
  pandas: >-
    Categorical DataFrame DatetimeIndex Index Interval MultiIndex NaT Period Series Timedelta Timestamp concat
    date_range merge period_range read_csv to_datetime to_timedelta
  pandas.testing: assert_frame_equal assert_series_equal
optional:
  jinja2: \.style\b|\.to_latex\(
  lxml: read_html\(|_xml\(
  matplotlib: \.(plot|hist|boxplot)[.(]
  numba: engine=.numba
  numexpr: engine=.numexpr
  openpyxl: _excel\(|ExcelWriter|ExcelFile
  pyarrow: pyarrow|_parquet\(|_feather\(|ArrowDtype
  tables: _hdf\(|HDFStore
  tabulate: \.to_markdown\(
  xlsxwriter: engine=.xlsxwriter
