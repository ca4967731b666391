repository: https://github.com/pandas-dev/pandas
nightly: {index: "https://pypi.anaconda.org/scientific-python-nightly-wheels/simple"}
revision: pandas.__git_version__
